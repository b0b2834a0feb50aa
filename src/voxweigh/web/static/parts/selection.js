// A recording's model, and all that follows from it: what is drawn, what is played and what is
// weighed. `web/saved_cases.py` stores this model, so a change to it is a change of that format.

import { derived, isDone } from "../core/jobs.js";
import { newKey } from "../core/store.js";
import { idOf } from "../core/uploads.js";
import { parsed, without } from "./times.js";

const TURNS_UNASKED_UP_TO_S = 300,
  MOST_UNDOS = 50;

// The refusals that an examiner may overrule, each with what that states.
export const OVERRULES = {
  synthetic: "it is natural speech",
  two_known_voices: "all the known recordings are of one person",
  known_in_population: "the lookalike in the population is someone else",
};

export const newRecording = (audio, open = true) => ({
  key: newKey(),
  audio,
  open,
  track: null,
  channel: null,
  rate: null,
  encoding: "",
  parts: {},
  overrule: [],
  pool: "",
});

export const newPart = () => ({
  times: "",
  undo: [],
  speakers: null,
  turns_wanted: null,
  one_voice: false,
  text: "",
  labels: null,
  tier: "",
  label: "",
  phones: null,
  phone_tier: "",
});

// Whatever is chosen belongs to one channel of one track. On another it would pick another party.
export const partOf = (recording) =>
  (recording.parts[`${recording.track ?? 1}/${recording.channel ?? 1}`] ??= newPart());

// Call this before a change of the times that the user may want to take back.
export function remember(part) {
  if (part.undo.at(-1) !== part.times) part.undo = [...part.undo, part.times].slice(-MOST_UNDOS);
}

export function setTimes(part, times) {
  if (times === part.times) return;
  remember(part);
  part.times = times;
}

export const canUndo = (part) => part.undo.some((times) => times !== part.times);

export function undo(part) {
  const now = part.times;
  while (part.undo.length && part.times === now) part.times = part.undo.pop();
}

const filled = (settings) =>
  Object.fromEntries(Object.entries(settings).filter(([, value]) => (value ?? "") !== ""));

const audioOf = ({ audio, track, rate, encoding }) =>
  filled({ audio: audio.id, track, rate, encoding });

const channelOf = (recording) => filled({ ...audioOf(recording), channel: recording.channel });

// The job that decodes the recording for drawing and playing. Empty until it is uploaded.
export const viewOf = (recording) =>
  recording.audio.id ? derived({ task: "view", source: audioOf(recording) }) : {};

export const shownChannel = (recording) =>
  recording.channel ?? viewOf(recording).usual_channels?.[0] ?? 1;

// "Track" or "Channel", where the user has yet to choose one.
export function missingChoice(recording) {
  const { usual_channels: usual, tracks, channels } = viewOf(recording);
  if (!usual || usual.length) return null;
  if (tracks > 1 && !recording.track) return "Track";
  return channels > 1 && !recording.channel ? "Channel" : null;
}

export function labelsOf(recording) {
  const { labels, tier, label } = partOf(recording);
  if (!recording.audio.id || !labels?.id) return null;
  return derived({
    task: "stretches",
    source: filled({ ...channelOf(recording), labels: labels.id, tier, label }),
  });
}

// The stretches in use, which are none for the whole recording; or else what is wrong with the
// typed ones; or `unknown`, while labels that restrict them have not been read.
export function chosenOf(recording) {
  const part = partOf(recording),
    view = viewOf(recording),
    labelled = labelsOf(recording);
  let typed;
  try {
    typed = parsed(part.times, view.format ? view.duration_s : Infinity);
  } catch (error) {
    return { spans: [], error: error.message };
  }
  if (!part.labels) return { spans: typed };
  if (!isDone(labelled)) return { spans: [], unknown: true };
  if (!typed.length) return { spans: labelled.spans };
  const spans = without(labelled.spans, without([[0, Infinity]], typed));
  return spans.length
    ? { spans }
    : { spans, error: "These stretches and the labels have nothing in common." };
}

// The job that finds who speaks when, if it is wanted. `gallery` names the speakers.
export function turnsOf(recording, gallery) {
  const part = partOf(recording),
    view = viewOf(recording);
  if (!isDone(view) || missingChoice(recording)) return null;
  const hasSpeech = view.speech[shownChannel(recording) - 1].length > 0;
  const isQuick = recording.open && hasSpeech && view.duration_s <= TURNS_UNASKED_UP_TO_S;
  if (!(part.turns_wanted ?? isQuick)) return null;
  return derived(
    {
      task: "turns",
      source: channelOf(recording),
      speakers: part.speakers,
      gallery: gallery?.path,
    },
    gallery?.version,
  );
}

// The settings of a `Source`, for the server. Throws the reason where there are none yet.
export function sourceOf(recording) {
  const { name } = recording.audio,
    part = partOf(recording),
    choice = missingChoice(recording);
  idOf(recording.audio);
  if (choice)
    throw new Error(
      `${name}: its ${choice.toLowerCase()}s hold different audio. Choose its ${choice}.`,
    );
  const { error } = chosenOf(recording);
  if (error) throw new Error(`${name}, Stretches to use: ${error}`);
  const source = {
    ...channelOf(recording),
    times: part.times.trim(),
    text: part.text.trim(),
    overrule: recording.overrule.toSorted().join(),
  };
  if (part.labels)
    Object.assign(source, { labels: idOf(part.labels), tier: part.tier, label: part.label });
  if (part.phones)
    Object.assign(source, { phones: idOf(part.phones), phone_tier: part.phone_tier });
  // The number of speakers is that of the whole channel, and says nothing of chosen stretches.
  if (part.one_voice) source.voice = 0;
  else if (!source.times && !source.labels) source.speakers = part.speakers;
  return filled(source);
}
