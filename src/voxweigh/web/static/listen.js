// A listener's session. The server says what comes next, and only once it has stored the answer.

import {
  button,
  field,
  fields,
  mainButton,
  problem,
  row,
  selectBox,
  soft,
  textBox,
} from "./core/controls.js";
import { h, mount, redraw } from "./core/dom.js";
import { call, pause, request } from "./core/requests.js";

const RETRY_MS = 1000,
  CUE_AHEAD_S = 0.15,
  OPENING_STEPS = 3;
const CONFIDENCE = ["guess", "maybe", "likely", "sure", "certain"];
const UNSAID = ["", "Prefer not to say"];

// A choice is the response that is stored, its key, its text, and its name for a screen reader.
const side = (name, first, words) =>
  words.map((text, at) => ({
    response: String(first + at),
    key: String((first + at + 1) % 10),
    text,
    label: `${name}, ${text}`,
  }));

const DESIGNS = {
  verification: {
    question: "Is this the speaker you learnt?",
    phases: ["Sample", "Reminder", "Sample again"],
    instructions: [
      "First you get to know one speaker. Then each trial plays a sample, a reminder of that speaker, and the sample again. A tone comes before each.",
      "Say whether the sample is the same speaker or a different one, and how sure you are. About half are the same. Use the buttons, or the keys 1 to 0.",
    ],
    choices: {
      Different: side("Different", 0, [...CONFIDENCE].reverse()),
      Same: side("Same", 5, CONFIDENCE),
    },
  },
  xab: {
    question: "Which sounds more like X?",
    phases: ["X", "A", "B"],
    instructions: [
      "Each trial plays three recordings: X, then A, then B. A tone comes before each.",
      "Say whether A or B sounds more like the voice in X. If you cannot tell, guess. Use the buttons, or the keys A and B.",
    ],
    choices: {
      "": ["A", "B"].map((text) => ({
        response: text,
        key: text.toLowerCase(),
        text,
        label: text,
      })),
    },
  },
};

// `sound` is null or has a `status`: loading, blocked, playing, interrupted or ended.
const session = {
  step: null,
  shownAt: 0,
  returning: false,
  sound: null,
  saving: false,
  trouble: "",
  about: { age: "", sex: "", language: "", hearing: "", playback: "" },
};
const audio = new Audio();

const isTrial = () => ["trial", "practice"].includes(session.step?.kind);
const canAnswer = () =>
  isTrial() && !session.returning && !session.saving && session.sound?.status === "ended";

function update(changes, model = session) {
  Object.assign(model, changes);
  redraw();
}

// Tries until the server is back, so that an answer outlasts a broken connection.
async function patiently(attempt) {
  for (;;) {
    try {
      const result = await attempt();
      update({ trouble: "" });
      return result;
    } catch (error) {
      if (!error.passing) throw error;
      update({ trouble: `${error.message} Keep this page open: it tries again by itself.` });
      await pause(RETRY_MS);
    }
  }
}

function silence() {
  session.sound = null;
  audio.pause();
}

// Plays a step's sound from its start. One that arrives after another was asked for is dropped.
async function play(position = session.step.position) {
  silence();
  const sound = { status: "loading" };
  update({ sound });
  try {
    const content = await patiently(() => session.sound === sound && request(`audio/${position}`));
    if (session.sound !== sound) return;
    URL.revokeObjectURL(audio.src);
    audio.src = URL.createObjectURL(content);
  } catch (error) {
    if (session.sound !== sound) return;
    update({ status: "interrupted" }, sound);
    return update({ trouble: error.message });
  }
  await playLoaded(sound);
}

// A phone may play only straight from a press. The sound then waits, loaded, for its button.
async function playLoaded(sound) {
  sound.status = "loading";
  try {
    await audio.play();
    update({ status: "playing" }, sound);
  } catch (error) {
    update({ status: error.name === "NotAllowedError" ? "blocked" : "interrupted" }, sound);
  }
}

function begin(step) {
  silence();
  update({ step, shownAt: performance.now(), saving: false });
  if (isTrial() && !session.returning) play();
}

async function answer(response = "yes") {
  if (session.saving) return;
  const given = { position: session.step.position, response };
  if (isTrial()) given.response_ms = Math.round(performance.now() - session.sound.endedAt);
  silence();
  update({ saving: true });
  try {
    begin(await patiently(() => call("answer", given)));
  } catch (error) {
    update({ saving: false, trouble: error.message });
  }
}

const focus = (node) => node.focus();
const heading = (text) => h("h1", { tabIndex: -1, appeared: focus }, text);
const onward = (text, onclick = () => answer(), focused = true) =>
  h(
    "div",
    { key: text, className: "row" },
    mainButton(text, onclick, { appeared: focused ? focus : undefined }),
  );

const heardSoFar = () =>
  h("progress", {
    "aria-label": "Heard so far",
    value:
      session.sound?.status === "playing"
        ? audio.currentTime / audio.duration || 0
        : Number(session.sound?.status === "ended"),
  });

// A telephone call or unplugged headphones pause the sound. Half of it would not be the trial.
function replay(position) {
  if (session.sound?.status === "blocked") return onward("Play", () => playLoaded(session.sound));
  return (
    session.sound?.status === "interrupted" && [
      h(
        "p",
        { role: "status" },
        "The sound did not play to its end. Check your headphones, and play it again.",
      ),
      onward("Play from the start", () => play(position)),
    ]
  );
}

function trial(step) {
  const design = DESIGNS[step.design],
    status = session.sound?.status;
  const now =
    status === "playing"
      ? step.onsets_s.findLastIndex((at) => at <= audio.currentTime + CUE_AHEAD_S)
      : -1;
  const choice = ({ response, key, text, label }) =>
    button([text, h("kbd", {}, key.toUpperCase())], () => answer(response), {
      disabled: !canAnswer(),
      "aria-label": label,
      "aria-keyshortcuts": key,
    });
  let advice = canAnswer() ? "Give your answer." : "Listen.";
  if (session.saving) advice = "Saving.";
  return [
    heading(step.kind === "practice" ? `Practice. ${design.question}` : design.question),
    h(
      "div",
      { className: "phases" },
      design.phases.map((name, at) =>
        h("span", { "aria-current": at === now ? "step" : null }, name),
      ),
    ),
    h(
      "div",
      { className: "scale" },
      Object.entries(design.choices).map(([name, choices]) =>
        name
          ? h("fieldset", {}, h("legend", {}, name), h("div", {}, choices.map(choice)))
          : choices.map(choice),
      ),
    ),
    replay() || h("p", { className: "soft", role: "status" }, advice),
  ];
}

function welcomeBack(step) {
  const goOn = () => {
    session.returning = false;
    begin(step);
  };
  return [
    heading("Welcome back"),
    h("p", {}, "Your answers so far are saved."),
    Number.isInteger(step.training) && [
      h("p", {}, "The next trials are still about the last speaker whom you got to know."),
      row(button("Hear the speaker again", () => play(step.training))),
      session.sound && heardSoFar(),
      replay(step.training),
    ],
    onward("Continue", goOn),
  ];
}

function rest(step) {
  const leftS = Math.ceil(step.rest_s - (performance.now() - session.shownAt) / 1000);
  return [
    heading("Take a rest"),
    h("p", {}, "Your answers so far are saved."),
    soft(leftS > 0 ? `You can go on in ${leftS} s.` : "Go on when you are ready."),
    leftS <= 0 && onward("Continue"),
  ];
}

const STEPS = {
  trial,
  practice: trial,
  rest,
  consent: (step) => [
    heading(step.title),
    h("p", { className: "text" }, step.consent),
    onward("I agree to take part", undefined, false),
  ],
  questionnaire: () => [
    heading("About you"),
    soft("You may leave any question open."),
    fields(
      field("Age", textBox(session.about, "age", { inputMode: "numeric", maxLength: 3 })),
      field(
        "Sex",
        selectBox(session.about, "sex", [
          UNSAID,
          ["f", "Female"],
          ["m", "Male"],
          ["other", "Other"],
        ]),
      ),
      field("First language and dialect", textBox(session.about, "language", { maxLength: 100 })),
      field(
        "Hearing",
        selectBox(session.about, "hearing", [
          UNSAID,
          ["normal", "No known problem"],
          ["impaired", "A known problem"],
        ]),
      ),
      field(
        "Listening with",
        selectBox(session.about, "playback", [
          UNSAID,
          ["headphones", "Headphones"],
          ["loudspeakers", "Loudspeakers"],
        ]),
      ),
    ),
    onward("Continue", () => answer(session.about), false),
  ],
  instructions: (step) => [
    heading("What to do"),
    DESIGNS[step.design].instructions.map((text) => h("p", {}, text)),
    h("p", {}, "Use headphones in a quiet room. Set a comfortable volume now, and leave it there."),
    h(
      "p",
      {},
      button("Play a test sound", () => play()),
    ),
    session.sound?.status === "blocked" && replay(),
    onward("Begin", undefined, false),
  ],
  training: () => [
    heading("A new speaker"),
    h("p", {}, "Get to know this voice. The next trials are all about it."),
    heardSoFar(),
    !session.sound && !session.saving && onward("Listen", () => play()),
    replay(),
    session.sound?.status === "ended" && onward("Start the trials"),
  ],
  start: () => [
    heading("The practice is over"),
    h("p", {}, "From now on your answers count."),
    onward("Start the test"),
  ],
  done: () => [
    heading("Thank you"),
    h("p", {}, "All your answers are saved. You can close this page."),
  ],
};

function view() {
  const { step, returning, trouble } = session;
  const inTrials = step && step.position >= OPENING_STEPS && step.kind !== "done";
  return [
    step &&
      h(
        "section",
        { key: `${step.position} ${returning}`, className: "panel" },
        (returning ? welcomeBack : STEPS[step.kind])(step),
      ),
    problem(trouble),
    inTrials && [
      h("progress", { "aria-label": "Trials finished", max: step.trials, value: step.done }),
      soft(`${step.done} of ${step.trials} trials finished`),
    ],
  ];
}

audio.ontimeupdate = redraw;
audio.onended = () => {
  if (session.sound && session.sound.status !== "loading")
    update({ status: "ended", endedAt: performance.now() }, session.sound);
};
audio.onpause = audio.onerror = () => {
  if (session.sound?.status === "playing" && !audio.ended)
    update({ status: "interrupted" }, session.sound);
};
// A system that resumes the sound by itself would play it from the middle.
audio.onplay = () => {
  if (!["loading", "playing"].includes(session.sound?.status)) audio.pause();
};
document.onkeydown = (event) => {
  if (!canAnswer() || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const keys = [event.key.toLowerCase(), event.code.replace("Digit", "")];
  const choice = Object.values(DESIGNS[session.step.design].choices)
    .flat()
    .find(({ key }) => keys.includes(key));
  if (choice) answer(choice.response);
};
setInterval(() => session.step?.kind === "rest" && redraw(), 250);

mount(document.querySelector("#session"), view);
patiently(() => call("step")).then(
  (step) => {
    document.title = step.title;
    session.returning =
      step.kind === "trial" || step.kind === "practice" || Number.isInteger(step.training);
    begin(step);
  },
  (error) => update({ trouble: error.message }),
);
