// The imitation study of Zetterholm, Blomberg and Elenius: one's own voice, training with
// feedback, and an evaluation without it. The recordings are listed as `imitation` reads them.

import {
  button,
  field,
  fields,
  mainButton,
  panel,
  problem,
  quietButton,
  row,
  select,
  soft,
  table,
  textBox,
} from "../core/controls.js";
import { h, redraw } from "../core/dom.js";
import { derived, isDone } from "../core/jobs.js";
import { newKey, state } from "../core/store.js";
import { idOf, upload, uploadProblem } from "../core/uploads.js";
import { record } from "../parts/microphone.js";
import { stop } from "../parts/player.js";
import { playRecording } from "../parts/recording.js";
import { downloadWhenDone, reportPanel } from "../parts/report.js";
import { attempt, newRun, resultOf, runStatus, start } from "../parts/run.js";
import { newTray, sourcesOf, trayView } from "../parts/tray.js";

const LONGEST_S = 120,
  TARGET = "Target voice";
const ROUNDS = {
  natural: ["1. Your own voice", "Make a few recordings of the phrase in your ordinary voice."],
  training: ["2. Training", "Imitate the target as often as you like. Each attempt gets feedback."],
  evaluation: [
    "3. Evaluation",
    "Keep up the imitation from memory. There is no feedback, and the target is hidden.",
  ],
};
const MODES = [
  ["audio", "Hear the target and yourself"],
  ["score", "See the system’s score"],
  ["audio-score", "Both"],
];

// A take is `{ key, stage, seconds, audio }`.
const page = (state.practice ??= {
  target: newTray(),
  phrase: "",
  mode: "audio",
  round: "natural",
  takes: [],
  recorded: 0,
  run: newRun(),
  packing: newRun(),
});
// What cannot outlast a reload: the microphone while it is on, and each take's own bytes.
const own = new Audio(),
  contents = new WeakMap();
let microphone = null,
  failure = "";

const stage = () => (page.round === "natural" ? "natural" : `${page.mode} ${page.round}`);
const gives = (kind) => page.round === "training" && page.mode.includes(kind);

function silence() {
  stop();
  own.pause();
}

function hearTarget() {
  own.pause();
  return playRecording(page.target.recordings[0]);
}

function hearOwn(take) {
  stop();
  URL.revokeObjectURL(own.src);
  own.src = contents.has(take)
    ? URL.createObjectURL(contents.get(take))
    : `uploads/${take.audio.id}`;
  own.play().catch(() => {}); // it may be paused before it starts
}

async function recordTake() {
  silence();
  let finish;
  const finished = new Promise((resolve) => {
    finish = resolve;
  });
  microphone = { finish, level: 0, seconds: 0 };
  try {
    const end = await record((peak, seconds) => {
      Object.assign(microphone, { level: Math.sqrt(peak), seconds });
      if (seconds >= LONGEST_S) finish();
      redraw();
    });
    await finished;
    return { content: end(), seconds: microphone.seconds };
  } finally {
    microphone = null;
  }
}

async function recordAndKeep() {
  failure = page.target.recordings.length ? "" : "Add the target’s voice first, in round 1.";
  if (failure) return;
  const recorded = await recordTake().catch((error) => {
    failure = error.message;
  });
  if (!recorded) return;
  page.recorded += 1;
  const name = `${String(page.recorded).padStart(3, "0")}-${stage().replace(" ", "-")}.wav`;
  const take = {
    key: newKey(),
    stage: stage(),
    seconds: recorded.seconds,
    audio: upload(recorded.content, name),
  };
  contents.set(take, recorded.content);
  page.takes.push(take);
  redraw();
  if (!gives("audio") || location.hash !== "#practice") return;
  await hearTarget();
  if (gives("audio") && !microphone && location.hash === "#practice") hearOwn(take);
}

function scoreOf(take) {
  const { order, obstacle } = attempt(() => ({
    task: "feedback",
    attempt: { audio: idOf(take.audio) },
    target: sourcesOf(page.target, TARGET),
  }));
  if (!order) return take.audio.id ? obstacle : "";
  const job = derived(order);
  return isDone(job) ? job.score.toFixed(2) : (job.error ?? "…");
}

function takeRow(take, at) {
  const unsent = uploadProblem(take.audio);
  const resend = () => {
    take.audio = upload(contents.get(take), take.audio.name);
  };
  const cells = [at + 1, `${take.seconds.toFixed(1)} s`];
  if (gives("score")) cells.push(h("span", { role: "status" }, scoreOf(take)));
  return [
    ...cells,
    [
      (page.round === "natural" || gives("audio")) &&
        button("Play", () => hearOwn(take), { "aria-label": `Play attempt ${at + 1}` }),
      quietButton(
        "Delete",
        () => {
          page.takes = page.takes.filter((each) => each !== take);
        },
        `Delete attempt ${at + 1}`,
      ),
      problem(
        unsent,
        contents.has(take) &&
          row("The attempt is kept in this page.", button("Upload it again", resend)),
      ),
    ],
  ];
}

// The target says the phrase too, unless words of its own are given.
function orderFor(task) {
  const text = page.phrase.trim() || undefined;
  const targets = sourcesOf(page.target, TARGET).map((source) => ({
    stage: "target",
    source: { text, ...source },
  }));
  const takes = page.takes.map((take) => ({
    stage: take.stage,
    source: { audio: idOf(take.audio), text },
  }));
  return { task, takes: [...targets, ...takes] };
}

const analysis = () => orderFor("imitation"),
  packing = () => orderFor("collect");

function roundsPanel() {
  const disabled = Boolean(microphone),
    takes = page.takes.filter((take) => take.stage === stage());
  const turnTo = (change) => {
    silence();
    Object.assign(page, change);
  };
  const header = gives("score")
    ? ["Attempt", "Length", "Score (higher is closer)", ""]
    : ["Attempt", "Length", ""];
  return panel(
    "Rounds",
    fields(
      field(
        "Phrase",
        textBox(page, "phrase"),
        "As the target says it too. English words give better vowel measurements",
      ),
      field(
        "Feedback in training",
        select(MODES, page.mode, (mode) => turnTo({ mode }), { disabled }),
        "Train and evaluate once for each kind that you want to compare",
      ),
    ),
    row(
      Object.entries(ROUNDS).map(([round, [title]]) =>
        button(title, () => turnTo({ round }), { "aria-pressed": round === page.round, disabled }),
      ),
    ),
    h("p", {}, ROUNDS[page.round][1]),
    h(
      "div",
      { className: "row middle" },
      mainButton(microphone ? "Stop" : "Record", microphone?.finish ?? recordAndKeep, {
        "data-seconds": Math.floor(microphone?.seconds ?? 0),
      }),
      gives("audio") &&
        button("Hear the target", hearTarget, {
          disabled: disabled || !page.target.recordings.length,
        }),
      microphone && [
        h("meter", { value: microphone.level, "aria-label": "Microphone level" }),
        h("span", { className: "soft", role: "status" }, "Recording…"),
      ],
    ),
    problem(failure),
    takes.length > 0 && table(header, takes.map(takeRow)),
  );
}

export const practicePage = () => [
  h("h1", {}, "Practise imitation"),
  soft(
    "How close can a person come to another voice? Use a phrase of a few seconds, and the same one throughout.",
  ),
  h(
    "div",
    { hidden: page.round !== "natural" && !gives("audio") },
    panel(TARGET, trayView(TARGET, page.target, { several: true })),
  ),
  roundsPanel(),
  h(
    "div",
    { className: "row middle" },
    mainButton("Analyse", () => start(page.run, analysis)),
    button("Save the recordings", () => start(page.packing, packing)),
  ),
  runStatus(page.packing, packing, "Packing the recordings"),
  downloadWhenDone(page.packing, packing, "archive"),
  runStatus(page.run, analysis, "Measuring what changed"),
  reportPanel("What changed", resultOf(page.run, analysis), "Analyse again."),
];

addEventListener("beforeunload", (event) => {
  const isSaved = resultOf(page.packing, packing)?.outdated === "";
  if (microphone || (page.takes.length > 0 && !isSaved)) event.preventDefault();
});
addEventListener("hashchange", () => {
  own.pause();
  microphone?.finish();
});
