// A listener's session. The server says what comes next, and only once it has stored the answer.

import { button, call, el, field, fill, input, pause, request, select } from "./dom.js";

const [stage, problem, progress, count] = ["step", "problem", "progress", "count"].map((id) =>
  document.getElementById(id),
);
const sound = new Audio();
const CONFIDENCE = ["guess", "maybe", "likely", "sure", "certain"];
const DESIGNS = {
  verification: {
    question: "Is this the speaker you learnt?",
    phases: ["Sample", "Reminder", "Sample again"],
    instructions: [
      "First you get to know one speaker. Then each trial plays a sample, a reminder of that speaker, and the sample again. A tone comes before each.",
      "Say whether the sample is the same speaker or a different one, and how sure you are. About half are the same. Use the buttons, or the keys 1 to 0.",
    ],
    choices: ratingButtons,
  },
  xab: {
    question: "Which sounds more like X?",
    phases: ["X", "A", "B"],
    instructions: [
      "Each trial plays three recordings: X, then A, then B. A tone comes before each.",
      "Say whether A or B sounds more like the voice in X. If you cannot tell, guess. Use the buttons, or the keys A and B.",
    ],
    choices: (choice) => [choice("A", "a", "A"), choice("B", "b", "B")],
  },
};

function ratingButtons(choice) {
  const side = (name, first, words) =>
    el("fieldset", {}, el("legend", {}, name), el("div", {}, words.map((word, at) =>
      choice(String(first + at), String((first + at + 1) % 10), word, `${name}, ${word}`))));
  return [side("Different", 0, [...CONFIDENCE].reverse()), side("Same", 5, CONFIDENCE)];
}

// Tries until the server is back, so that an answer outlasts a broken connection.
async function patiently(attempt) {
  for (;;) {
    try {
      const result = await attempt();
      fill(problem);
      return result;
    } catch (error) {
      if (!(error.passing || error instanceof TypeError)) throw error;
      fill(problem, `${error.message} Keep this page open: it tries again by itself.`);
      await pause(1000);
    }
  }
}

function show(title, ...parts) {
  const heading = el("h1", { tabIndex: -1 }, title);
  fill(stage, heading, parts);
  heading.focus();
}

// Offers a button, and waits until it is pressed.
function pressed(text, { focus = true } = {}) {
  return new Promise((resolve) => {
    const row = el("div", { className: "row" });
    const done = () => { row.remove(); resolve(); };
    stage.append(fill(row, button(text, done, { className: "main" })));
    if (focus) row.firstChild.focus();
  });
}

async function play(step) {
  const audio = await patiently(async () => (await request(`audio/${step.position}`)).blob());
  URL.revokeObjectURL(sound.src);
  sound.src = URL.createObjectURL(audio);
  const ended = new Promise((resolve) => { sound.onended = resolve; });
  await sound.play().catch(async (error) => {
    if (error.name !== "NotAllowedError") throw error;
    await pressed("Play");
    await sound.play();
  });
  await ended;
}

async function trial(step) {
  const design = DESIGNS[step.design];
  const phases = design.phases.map((name) => el("span", {}, name));
  const keys = new Map();
  let answer;
  const answered = new Promise((resolve) => { answer = resolve; });
  const choice = (value, key, text, label = text) => {
    const settings = { disabled: true, "aria-label": label, "aria-keyshortcuts": key };
    keys.set(key, button([text, el("kbd", {}, key.toUpperCase())], () => answer(value), settings));
    return keys.get(key);
  };
  const status = el("p", { className: "soft", role: "status" }, "Listen.");
  show((step.kind === "practice" ? "Practice. " : "") + design.question,
    el("div", { className: "phases" }, phases),
    el("div", { className: "scale" }, design.choices(choice)), status);
  const mark = (now) => phases.forEach((phase, at) => { phase.ariaCurrent = at === now ? "step" : null; });
  sound.ontimeupdate = () => mark(step.onsets_s.findLastIndex((at) => at <= sound.currentTime + 0.15));
  await play(step);
  const endedAt = performance.now();
  sound.ontimeupdate = null;
  mark(-1);
  fill(status, "Give your answer.");
  keys.forEach((each) => { each.disabled = false; });
  document.onkeydown = (event) => {
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    (keys.get(event.key.toLowerCase()) ?? keys.get(event.code.replace("Digit", "")))?.click();
  };
  const response = await answered;
  const response_ms = Math.round(performance.now() - endedAt);
  keys.forEach((each) => { each.disabled = true; });
  fill(status, "Saving.");
  return { response, response_ms };
}

const STEPS = {
  trial,
  practice: trial,
  async consent(step) {
    show(step.title, el("p", { className: "text" }, step.consent));
    await pressed("I agree to take part", { focus: false });
  },
  async questionnaire() {
    const open = ["", "Prefer not to say"];
    const answers = {
      age: ["Age", input({ inputMode: "numeric", maxLength: 3 })],
      sex: ["Sex", select([open, ["f", "Female"], ["m", "Male"], ["other", "Other"]])],
      language: ["First language and dialect", input({ maxLength: 100 })],
      hearing: ["Hearing", select([open, ["normal", "No known problem"], ["impaired", "A known problem"]])],
      playback: ["Listening with", select([open, ["headphones", "Headphones"], ["loudspeakers", "Loudspeakers"]])],
    };
    show("About you", el("p", { className: "soft" }, "You may leave any question open."),
      el("div", { className: "fields" }, Object.values(answers).map((parts) => field(...parts))));
    await pressed("Continue", { focus: false });
    const values = Object.entries(answers).map(([name, [, control]]) => [name, control.value]);
    return { response: Object.fromEntries(values) };
  },
  async instructions(step) {
    show("What to do", DESIGNS[step.design].instructions.map((text) => el("p", {}, text)),
      el("p", {}, "Use headphones in a quiet room. Set a comfortable volume now, and leave it there."),
      el("p", {}, button("Play a test sound", () => play(step).catch(complain))));
    await pressed("Begin", { focus: false });
    sound.pause();
  },
  async training(step) {
    const bar = el("progress", { value: 0, "aria-label": "Heard so far" });
    show("A new speaker", el("p", {}, "Get to know this voice. The next trials are all about it."), bar);
    await pressed("Listen");
    sound.ontimeupdate = () => { bar.value = sound.currentTime / sound.duration || 0; };
    await play(step);
    await pressed("Start the trials");
  },
  async start() {
    show("The practice is over", el("p", {}, "From now on your answers count."));
    await pressed("Start the test");
  },
  async rest(step) {
    const left = el("p", { className: "soft" });
    show("Take a rest", el("p", {}, "Your answers so far are saved."), left);
    for (const until = performance.now() + 1000 * step.rest_s; performance.now() < until; await pause(250)) {
      fill(left, `You can go on in ${Math.ceil((until - performance.now()) / 1000)} s.`);
    }
    fill(left, "Go on when you are ready.");
    await pressed("Continue");
  },
};

function complain(error) {
  fill(problem, error.message);
}

async function run() {
  let step = await patiently(() => call("step"));
  document.title = step.title;
  if (STEPS[step.kind] === trial) {
    show("Welcome back", el("p", {}, "Your answers so far are saved."));
    await pressed("Continue");
  }
  while (step.kind !== "done") {
    Object.assign(progress, { hidden: step.position < 3, max: step.trials, value: step.done });
    fill(count, !progress.hidden && `${step.done} of ${step.trials} trials finished`);
    const given = { position: step.position, response: "yes", ...(await STEPS[step.kind](step)) };
    step = await patiently(() => call("answer", "POST", given));
  }
  progress.hidden = count.hidden = true;
  show("Thank you", el("p", {}, "All your answers are saved. You can close this page."));
}

run().catch(complain);
