// The imitation study of Zetterholm, Blomberg and Elenius: one's own voice, training with
// feedback, and an evaluation without it. The recordings are listed as `imitation` reads them.

import { button, el, field, fill, input, problemBox, select } from "./dom.js";
import { Runner, Slot, discard, upload } from "./jobs.js";
import { record } from "./microphone.js";
import { stop } from "./player.js";
import { Tray } from "./tray.js";
import { link, resultPanel, showReport, table } from "./report.js";

const LONGEST_S = 120;
const ROUNDS = {
  natural: ["1. Your own voice", "Make a few recordings of the phrase in your ordinary voice."],
  training: ["2. Training", "Imitate the target as often as you like. Each attempt gets feedback."],
  evaluation: ["3. Evaluation", "Keep up the imitation from memory. There is no feedback, and the target is hidden."],
};

export function practicePage() {
  const takes = [], own = new Audio(), runner = new Runner(), result = resultPanel();
  let round = "natural", finish = null, number = 0, unsaved = false;
  const target = new Tray("Target voice", { several: true });
  const phrase = input();
  const mode = select([["audio", "Hear the target and yourself"], ["score", "See the system’s score"], ["audio-score", "Both"]], { onchange: () => { fill(status); show(); } });
  const rounds = Object.entries(ROUNDS).map(([name, [title]]) => button(title, () => { round = name; fill(status); show(); }, { value: name }));
  const advice = el("p"), list = el("div"), problem = problemBox(), status = el("span", { className: "soft", role: "status" });
  const level = el("meter", { hidden: true, "aria-label": "Microphone level" });
  const recorder = button("Record", () => toggle().catch((error) => fill(problem, error.message)), { className: "main" });
  const hear = button("Hear the target", hearTarget);
  const stage = () => (round === "natural" ? round : `${mode.value} ${round}`);
  const gives = (kind) => round === "training" && mode.value.includes(kind);

  function hearTarget() {
    own.pause();
    return target.recordings[0]?.play();
  }

  function hearOwn(take) {
    stop();
    own.src = take.address;
    own.play().catch(() => {});
  }

  function show() {
    for (const each of rounds) Object.assign(each, { ariaPressed: each.value === round, disabled: Boolean(finish) });
    mode.disabled = hear.disabled = Boolean(finish);
    hear.hidden = !gives("audio");
    target.node.hidden = round !== "natural" && !gives("audio");
    if (target.node.hidden) { stop(); own.pause(); }
    fill(advice, ROUNDS[round][1]);
    const rows = takes.filter((take) => take.stage === stage()).map((take, at) => [
      `${at + 1}`,
      `${take.seconds.toFixed(1)} s`,
      ...(gives("score") ? [take.score] : []),
      [(round === "natural" || gives("audio")) && button("Play", () => hearOwn(take), { "aria-label": `Play attempt ${at + 1}` }),
        button("Delete", () => remove(take), { className: "quiet", "aria-label": `Delete attempt ${at + 1}` })],
    ]);
    fill(list, rows.length > 0 && table(["Attempt", "Length", ...(gives("score") ? ["Score (higher is closer)"] : []), ""], rows));
  }

  function remove(take) {
    takes.splice(takes.indexOf(take), 1);
    discard(`uploads/${take.audio}`);
    URL.revokeObjectURL(take.address);
    show();
    recorder.focus();
  }

  async function toggle() {
    if (finish) return finish();
    fill(problem);
    if (!target.recordings.length) throw new Error("Add the target’s voice first, in round 1.");
    stop();
    own.pause();
    let seconds = 0;
    const stopped = new Promise((resolve) => { finish = resolve; });
    show();
    let file;
    try {
      const end = await record((peak, soFar) => {
        [level.value, seconds] = [Math.sqrt(peak), soFar];
        recorder.dataset.seconds = Math.floor(soFar);
        if (soFar >= LONGEST_S) finish();
      });
      fill(recorder, "Stop");
      fill(status, "Recording…");
      level.hidden = false;
      await stopped;
      file = end();
    } finally {
      [finish, level.hidden, recorder.dataset.seconds] = [null, true, 0];
      fill(recorder, "Record");
      fill(status);
      show();
    }
    await keep({ stage: stage(), seconds, address: URL.createObjectURL(file), score: el("span", {}, "…") }, file);
  }

  async function keep(take, file) {
    const [withScore, withAudio] = [gives("score"), gives("audio")];
    take.audio = (await upload(file, `${String(++number).padStart(3, "0")}-${take.stage.replace(" ", "-")}.wav`)).id;
    takes.push(take);
    unsaved = true;
    show();
    if (withScore) score(take);
    if (withAudio && !finish) {
      await hearTarget();
      if (gives("audio") && !finish) hearOwn(take);
    }
  }

  async function score(take) {
    const slot = new Slot();
    try {
      const job = await slot.run({ task: "feedback", attempt: { audio: take.audio }, target: target.sources });
      fill(take.score, job.score.toFixed(2));
      if (take.stage === stage() && !finish) fill(status, `Score ${job.score.toFixed(2)}`);
    } catch (error) {
      fill(take.score, error.message);
    }
    slot.cancel();
  }

  function order(task) {
    const text = phrase.value.trim() || null;
    const targets = target.sources.map((source) => ({ stage: "target", source }));
    return { task, takes: [...targets, ...takes.map(({ stage, audio }) => ({ stage, source: { audio, text } }))] };
  }

  const saver = new Runner();
  async function save() {
    const job = await saver.run(() => order("collect"), "Packing the recordings");
    if (!job) return;
    link("", `jobs/${job.id}/archive`).click();
    unsaved = false;
  }

  async function analyse() {
    result.hidden = true;
    const job = await runner.run(() => order("imitation"), "Measuring what changed");
    if (job) showReport(result, "What changed", job);
  }

  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
  addEventListener("hashchange", () => finish?.());
  show();
  return [
    el("h1", {}, "Practise imitation"),
    el("p", { className: "soft" }, "How close can a person come to another voice? Use a phrase of a few seconds, and the same one throughout."),
    target.node,
    el("section", { className: "panel", "aria-label": "Rounds" }, el("h2", {}, "Rounds"),
      el("div", { className: "fields" }, field("Phrase", phrase, "English words give better vowel measurements"),
        field("Feedback in training", mode, "Train and evaluate once for each kind that you want to compare")),
      el("div", { className: "row" }, rounds), advice,
      el("div", { className: "row middle" }, recorder, hear, level, status), problem, list),
    el("div", { className: "row middle" }, button("Analyse", analyse, { className: "main" }), button("Save the recordings", save)),
    saver.node,
    runner.node,
    result,
  ];
}
