// The model of a whole case, and the form in which `web/saved_cases.py` keeps it in a folder.

import { hold, newKey } from "../core/store.js";
import { uploadProblem } from "../core/uploads.js";
import { newMethod, newWords } from "./method.js";
import { newRun } from "./run.js";
import { newPart, newRecording } from "./selection.js";
import { newTray } from "./tray.js";

// `alternativeTo` is another speaker's key.
export const newSpeaker = () => ({ key: newKey(), name: "", alternativeTo: null, tray: newTray() });

// `saved` is the time of the last saving in `folder`, and `savedContent` what was saved then.
export const newCase = () => ({
  questioned: newTray(),
  speakers: [newSpeaker()],
  method: newMethod(),
  words: newWords(),
  run: newRun(),
  folder: "",
  saved: null,
  savedContent: "",
});

function savedFile(file) {
  if (!file) return null;
  if (file.id) return { name: file.name, id: file.id };
  return {
    name: file.name,
    error:
      uploadProblem(file) ??
      `${file.name}: was still being uploaded when the case was saved. Add it again.`,
  };
}

const savedPart = ({ undo, turns_wanted: wanted, ...part }) => ({
  ...part,
  labels: savedFile(part.labels),
  phones: savedFile(part.phones),
});

function savedRecording({ key, open, ...recording }) {
  const blank = JSON.stringify(savedPart(newPart()));
  const parts = Object.entries(recording.parts).map(([name, part]) => [name, savedPart(part)]);
  return {
    ...recording,
    audio: savedFile(recording.audio),
    parts: Object.fromEntries(parts.filter(([, part]) => JSON.stringify(part) !== blank)),
  };
}

export function savedForm({ questioned, speakers, method, words }) {
  const placeOf = (key) => (key ? speakers.findIndex((speaker) => speaker.key === key) : null);
  return {
    questioned: questioned.recordings.map(savedRecording),
    speakers: speakers.map(({ name, alternativeTo, tray }) => ({
      name,
      alternative_to: placeOf(alternativeTo),
      recordings: tray.recordings.map(savedRecording),
    })),
    method,
    words,
  };
}

function fileFrom(saved) {
  if (!saved) return null;
  if (!saved.id) return { name: saved.name, error: saved.error };
  hold(saved.id);
  return { name: saved.name, id: saved.id };
}

function trayFrom(recordings) {
  const partFrom = ([name, part]) => [
    name,
    { ...newPart(), ...part, labels: fileFrom(part.labels), phones: fileFrom(part.phones) },
  ];
  const recordingFrom = ({ audio, parts, ...settings }) => ({
    ...newRecording(fileFrom(audio), false),
    ...settings,
    parts: Object.fromEntries(Object.entries(parts).map(partFrom)),
  });
  return { ...newTray(), recordings: recordings.map(recordingFrom) };
}

export function caseFrom({ questioned, speakers: saved, method, words }) {
  const speakers = saved.map(({ name, recordings }) => ({
    ...newSpeaker(),
    name,
    tray: trayFrom(recordings),
  }));
  saved.forEach(({ alternative_to: place }, at) => {
    speakers[at].alternativeTo = speakers[place]?.key ?? null;
  });
  return { ...newCase(), questioned: trayFrom(questioned), speakers, method, words };
}
