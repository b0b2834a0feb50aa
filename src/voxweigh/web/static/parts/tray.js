// A place for one recording, or for several.

import { button, fileButton, problem } from "../core/controls.js";
import { h } from "../core/dom.js";
import { isDone, outcomeOf } from "../core/jobs.js";
import { arrival, upload, uploadProblem } from "../core/uploads.js";
import { isLabelFile } from "./attachment.js";
import { stop } from "./player.js";
import { recordingView } from "./recording.js";
import { newRecording, partOf, sourceOf } from "./selection.js";

const MOST_OPENED_AT_ONCE = 2;

// `incoming` is a file that will take the one recording's place if it proves to be audio.
// `removed` is the last recording to go, which can be brought back with its stretches.
export const newTray = () => ({ recordings: [], incoming: null, removed: null, refusal: "" });

export function sourcesOf(tray, title) {
  if (!tray.recordings.length) throw new Error(`Add a file under “${title}” first.`);
  if (tray.incoming && arrival(tray.incoming))
    throw new Error(`${tray.incoming.name} is still being uploaded.`);
  return tray.recordings.map(sourceOf);
}

const stem = (name) => name.replace(/\.[^.]*$/, "");

async function add(tray, files, several) {
  tray.refusal = "";
  const sounds = files.filter((file) => !isLabelFile(file) && !file.name.startsWith("."));
  if (!several && sounds.length > 1) {
    tray.refusal = "This place takes one recording. For several, use the page “Case”.";
    return;
  }
  if (several || !tray.recordings.length) {
    tray.recordings.push(
      ...sounds.map((file) => newRecording(upload(file), sounds.length <= MOST_OPENED_AT_ONCE)),
    );
  } else if (sounds.length && !(await replace(tray, sounds[0]))) {
    return;
  }
  for (const file of files.filter(isLabelFile)) attachLabels(tray, file);
}

async function replace(tray, content) {
  const file = upload(content);
  tray.incoming = file;
  await arrival(file);
  const job = file.id && (await outcomeOf({ task: "probe", source: { audio: file.id } }));
  if (tray.incoming !== file) return false;
  tray.incoming = null;
  if (!isDone(job)) {
    tray.refusal = `${file.error ?? job.error} The recording that was here is kept.`;
    return false;
  }
  takeOut(tray, tray.recordings[0]);
  tray.recordings = [newRecording(file)];
  return true;
}

function attachLabels(tray, file) {
  const { recordings } = tray,
    named = recordings.filter(({ audio }) => stem(audio.name) === stem(file.name));
  const candidates = named.length ? named : recordings;
  if (candidates.length === 1) partOf(candidates[0]).labels = upload(file);
  else
    tray.refusal = `${file.name} is a label file. Choose it as Labels under its recording’s More settings.`;
}

function takeOut(tray, recording) {
  if (!recording) return;
  stop(recording);
  tray.recordings = tray.recordings.filter((each) => each !== recording);
  const hasChoices = Object.values(recording.parts).some(
    (part) => part.times || part.labels || part.phones,
  );
  tray.removed = hasChoices ? recording : null;
}

function bringBack(tray, several) {
  const recording = tray.removed;
  tray.removed = null;
  if (!several) takeOut(tray, tray.recordings[0]);
  tray.recordings.push(recording);
}

// `options` are `several`, and those of `recordingView`.
export function trayView(title, tray, options = {}) {
  const { several = false } = options,
    take = (files) => add(tray, files, several);
  const isFull = !several && tray.recordings.length > 0;
  let words = several ? "Drop recordings here, or " : "Drop a recording here, or ";
  if (isFull) words = "To use another recording, drop it here or ";
  const dragged = (isOver) => (event) => event.currentTarget.toggleAttribute("data-over", isOver);
  const ondrop = (event) => {
    dragged(false)(event);
    const folder = [...event.dataTransfer.items]
      .map((item) => item.webkitGetAsEntry())
      .find((entry) => entry?.isDirectory);
    if (!folder) return take([...event.dataTransfer.files]);
    tray.refusal = `${folder.name} is a folder. Drop the recordings that are in it.`;
  };
  return h(
    "div",
    { className: "tray", ondragover: dragged(true), ondragleave: dragged(false), ondrop },
    tray.recordings.map((recording) =>
      recordingView(recording, () => takeOut(tray, recording), options),
    ),
    problem(tray.refusal),
    tray.incoming &&
      (problem(uploadProblem(tray.incoming)) ||
        h("p", { className: "soft", role: "status" }, `Checking ${tray.incoming.name}…`)),
    h(
      "div",
      { className: tray.recordings.length ? "drop small" : "drop" },
      words,
      fileButton(several ? "Choose files" : "Choose a file", title, take, { multiple: several }),
      tray.removed &&
        button(`Bring back ${tray.removed.audio.name}`, () => bringBack(tray, several)),
    ),
  );
}
