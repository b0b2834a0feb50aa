// What refuses a result or may void it, with the remedy in the page's own controls.
// Each is known by its finding's code and parameters. No sentence is ever read.

import { button, problem, row } from "../core/controls.js";
import { OVERRULES } from "./selection.js";

const WORDS = {
  several_voices({ name, picked }) {
    if (picked === 0) return `${name} seems to hold several voices. It is taken as one, since “It is all one voice” is ticked.`;
    return `${name} holds several voices. Choose a speaker under its picture, or mark stretches of one voice. If it is one person, tick “It is all one voice” under More settings.`;
  },
};

const ADVICE = {
  perhaps_several_voices: () => "Choose a speaker under its picture, or mark the stretches to use.",
  unfamiliar: () => "Choose a cohort or a population under “What the likelihood ratio rests on”.",
  known_in_population: ({ speaker }) => `To leave them out, add speaker!=${speaker} to Filters.`,
};

function reveal(recording) {
  recording.open = true;
  document.getElementById(recording.key).scrollIntoView();
}

export function alerts(job, recordings) {
  return (job.alerts ?? []).map(({ code, message, refuses, parameters = {} }) => {
    const upload = job.uploads[parameters.name];
    const recording = recordings.find(({ audio }) => audio.id === upload && upload);
    const canOverrule = refuses && recording && code in OVERRULES && !recording.overrule.includes(code);
    const text = [WORDS[code]?.(parameters) ?? message, ADVICE[code]?.(parameters)].filter(Boolean).join(" ");
    return problem(text, recording && row(
      button("Show the recording", () => reveal(recording)),
      canOverrule && button(`Overrule on record: ${OVERRULES[code]}`, () => recording.overrule.push(code))));
  });
}
