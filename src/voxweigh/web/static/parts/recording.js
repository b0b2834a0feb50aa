// One recording: look at it, play it, and choose the part to use.

import {
  button,
  field,
  fields,
  finishedTextBox,
  folded,
  input,
  listTick,
  numberBox,
  problem,
  quietButton,
  select,
  selectBox,
  textBox,
  tickBox,
} from "../core/controls.js";
import { h, redraw } from "../core/dom.js";
import { isBusy, isDone, retryDerived } from "../core/jobs.js";
import { settings } from "../core/store.js";
import { uploadProblem } from "../core/uploads.js";
import { attachmentField, attachmentLine } from "./attachment.js";
import { play, playing, stop } from "./player.js";
import { progress } from "./run.js";
import {
  OVERRULES,
  canUndo,
  chosenOf,
  labelsOf,
  missingChoice,
  partOf,
  remember,
  setTimes,
  shownChannel,
  turnsOf,
  undo,
  viewOf,
} from "./selection.js";
import { clock, parsed, total, withMarksOf, without, withoutMarks, written } from "./times.js";
import { SPEAKER_COLOURS, Viewer } from "./viewer.js";

const AT_THE_END_S = 0.15;
const viewers = new WeakMap();

function viewerOf(recording) {
  if (!viewers.has(recording)) {
    viewers.set(
      recording,
      new Viewer(recording.audio.name, {
        choose: (spans) => {
          setTimes(partOf(recording), written(spans));
          redraw();
        },
        undo: () => {
          undo(partOf(recording));
          redraw();
        },
        toggle: () => toggle(recording),
      }),
    );
  }
  return viewers.get(recording);
}

const address = (recording, kind) =>
  `jobs/${viewOf(recording).id}/${kind}?channel=${shownChannel(recording)}`;

// What there is to hear: exactly what would be weighed. Null where that is not known.
function soundOf(recording) {
  const view = viewOf(recording),
    { spans, error, unknown } = chosenOf(recording);
  if (!view.duration_s || error || unknown) return null;
  return { address: address(recording, "sound"), spans };
}

// Plays the chosen stretches from a time on, or from their start if none lies after it.
export async function playRecording(recording, from = 0) {
  const sound = soundOf(recording),
    viewer = viewerOf(recording);
  if (!sound) return stop();
  const duration = viewOf(recording).duration_s;
  const spans = without(sound.spans.length ? sound.spans : [[0, duration]], [[duration, Infinity]]);
  const left = without(spans, [[0, from + AT_THE_END_S]]).length
    ? without(spans, [[0, from]])
    : spans;
  await play({
    owner: recording,
    signature: JSON.stringify(sound),
    spans: left,
    address: sound.address,
    readyTo: () => (viewOf(recording).format ? Infinity : viewOf(recording).ready_s),
    moved: (time) => viewer.follow(time),
  });
}

function toggle(recording) {
  if (playing()?.owner === recording) stop();
  else playRecording(recording, viewerOf(recording).cursor);
}

function summary(recording) {
  const view = viewOf(recording),
    { spans } = chosenOf(recording),
    usual = view.usual_channels;
  if (!recording.audio.id) return uploadProblem(recording.audio) ? "" : "Uploading…";
  if (!view.duration_s) return isBusy(view) ? "Reading…" : "";
  const facts = [
    clock(view.duration_s, 1),
    view.format ?? `decoding, ${Math.round((100 * view.ready_s) / view.duration_s)}%`,
  ];
  if (recording.channel) facts.push(`channel ${recording.channel}`);
  else if (view.channels > 1 && usual?.length === 1)
    facts.push(`only channel ${usual[0]} holds sound`);
  else if (usual?.length > 1) facts.push("identical channels");
  if (view.speech)
    facts.push(`${total(view.speech[shownChannel(recording) - 1]).toFixed(1)} s of speech`);
  if (spans.length && view.format) facts.push(`${total(spans).toFixed(1)} s chosen`);
  return facts.join(" · ");
}

function choiceOf(recording, name, label, count) {
  if (count < 2 || (!recording[name] && viewOf(recording).usual_channels?.length)) return null;
  const choices = Array.from({ length: count }, (_, at) => [at + 1, `${at + 1}`]);
  return field(
    label,
    select(
      [[null, "Not chosen (showing 1)"], ...choices],
      recording[name],
      (value) => {
        if (name === "track") recording.channel = null;
        recording[name] = value;
      },
      { "aria-label": label, "aria-invalid": missingChoice(recording) === label },
    ),
  );
}

function tools(recording) {
  const view = viewOf(recording),
    part = partOf(recording),
    viewer = viewerOf(recording),
    { error } = chosenOf(recording);
  const stretches = input({
    value: withoutMarks(part.times),
    placeholder: part.labels ? "All that the labels pick" : "All of it",
    "aria-invalid": Boolean(error),
    "aria-describedby": `${recording.key}-times`,
    onfocus: () => remember(part),
    oninput: ({ target }) => {
      part.times = withMarksOf(part.times, target.value);
    },
  });
  return [
    h(
      "div",
      { className: "row tools" },
      button(playing()?.owner === recording ? "Pause" : "Play", () => toggle(recording), {
        className: "play",
        disabled: !soundOf(recording),
      }),
      button("+", () => viewer.zoom(2), { "aria-label": "Zoom in" }),
      button("−", () => viewer.zoom(0.5), { "aria-label": "Zoom out" }),
      choiceOf(recording, "track", "Track", view.tracks),
      choiceOf(recording, "channel", "Channel", view.channels),
      h("div", { className: "grow" }, field("Stretches to use", stretches)),
      button("Undo", () => undo(part), { disabled: !canUndo(part) }),
    ),
    error && h("p", { id: `${recording.key}-times`, className: "fault", role: "alert" }, error),
  ];
}

function speakers(recording, turns) {
  const part = partOf(recording);
  if (!isDone(viewOf(recording)) || missingChoice(recording)) return null;
  const speakerButton = ({ name, spans, times: alone }, at) => {
    const times = written(parsed(alone));
    const isChosen = times === part.times && times !== "";
    const swatch = h("span", { className: `swatch colour-${at % SPEAKER_COLOURS.length}` });
    return button(
      [swatch, h("bdi", {}, name), ` · ${clock(total(spans))}`],
      () => setTimes(part, isChosen ? "" : times),
      { "aria-pressed": isChosen, disabled: !times },
    );
  };
  const count = numberBox(part, "speakers", {
    min: 1,
    max: 20,
    placeholder: "Unknown",
    className: "short",
  });
  return [
    h(
      "div",
      { className: "row" },
      field("Number of speakers", count),
      !turns &&
        button("Find speakers", () => {
          part.turns_wanted = true;
        }),
      isBusy(turns) &&
        progress(turns, "Finding who speaks when", () => {
          part.turns_wanted = false;
        }),
      isDone(turns) && turns.speakers.map(speakerButton),
      isDone(turns) &&
        turns.speakers.length > 1 &&
        h("small", { className: "beside" }, "Choose one, and check their turns by ear."),
    ),
    isDone(turns) &&
      turns.notes.length > 0 &&
      folded(
        "Notes on these turns",
        h(
          "ul",
          { className: "soft" },
          turns.notes.map((note) => h("li", {}, note)),
        ),
      ),
    problem(turns?.error),
  ];
}

const coding = (recording) => [
  field("Rate", numberBox(recording, "rate", { min: 4000 }), "In Hz, for a file without a header"),
  field(
    "Encoding",
    selectBox(recording, "encoding", [
      ["", "From its header"],
      ...settings.encodings.map((name) => [name, name]),
    ]),
  ),
];

function moreSettings(recording, { overruling = [] }, withCoding) {
  const part = partOf(recording);
  return folded(
    "More settings",
    fields(
      attachmentField(
        "Labels",
        part,
        "labels",
        "A TextGrid, RTTM, ELAN or Audacity file that picks the stretches",
      ),
      field("Tier", finishedTextBox(part, "tier")),
      field("Label", finishedTextBox(part, "label")),
      attachmentField(
        "Speech sounds",
        part,
        "phones",
        "A TextGrid of phones, for segmental and formants",
      ),
      field("Their tier", textBox(part, "phone_tier")),
      field("What is said", textBox(part, "text"), "For the systems that use the words"),
      withCoding && coding(recording),
    ),
    tickBox("It is all one voice, whatever the check for several voices finds", part, "one_voice"),
    [...new Set([...overruling, ...recording.overrule])].map((code) =>
      listTick(
        [`Overrule on record: ${OVERRULES[code]} `, h("small", {}, `(${code})`)],
        recording,
        "overrule",
        code,
      ),
    ),
  );
}

// `options` has the `gallery` that names speakers, the codes for which `overruling` is offered, and
// `extra(recording)` for a page's own controls.
export function recordingView(recording, remove, options) {
  const { name } = recording.audio,
    view = viewOf(recording),
    part = partOf(recording),
    viewer = viewerOf(recording);
  const turns = turnsOf(recording, options.gallery),
    labelled = labelsOf(recording),
    { spans } = chosenOf(recording);
  const isDrawn = view.duration_s > 0 && view.status !== "failed",
    choice = missingChoice(recording);
  const needsCoding = Boolean(view.status === "failed" || recording.rate || recording.encoding);
  if (isDrawn) {
    viewer.update({
      address: address(recording, "picture"),
      readiness: [view.ready_s, view.format],
      duration: view.duration_s,
      speech: view.speech?.[shownChannel(recording) - 1] ?? [],
      speakers: isDone(turns) ? turns.speakers.map((each) => each.spans) : [],
      chosen: spans,
    });
  }
  // The sound follows every change of the channel or the stretches.
  const sound = playing();
  if (sound?.owner === recording && sound.signature !== JSON.stringify(soundOf(recording)))
    playRecording(recording, viewer.cursor);
  const fold = button(
    h("bdi", {}, name),
    () => {
      recording.open = !recording.open;
    },
    { className: "fold", "aria-expanded": recording.open },
  );
  return h(
    "article",
    { key: recording.key, id: recording.key, className: "recording" },
    h(
      "div",
      { className: "row middle title" },
      h("h3", {}, fold),
      h("span", { className: "soft grow" }, summary(recording)),
      choice && h("span", { className: "badge warning" }, `Choose a ${choice.toLowerCase()}`),
      recording.overrule.length > 0 &&
        h("span", { className: "badge warning" }, "Overruled on record"),
      options.extra?.(recording),
      quietButton(
        "Remove",
        () => {
          stop(recording);
          remove();
        },
        `Remove ${name}`,
      ),
    ),
    problem(uploadProblem(recording.audio)),
    problem(view.error, !view.id && button("Try again", retryDerived)),
    needsCoding && fields(coding(recording)),
    recording.open &&
      isDrawn && [
        viewer.node,
        tools(recording),
        speakers(recording, turns),
        moreSettings(recording, options, !needsCoding),
      ],
    attachmentLine(
      "Labels",
      part,
      "labels",
      isDone(labelled) ? `: ${total(spans).toFixed(1)} s are used` : "",
    ),
    problem(labelled?.error),
    attachmentLine("Speech sounds", part, "phones"),
  );
}
