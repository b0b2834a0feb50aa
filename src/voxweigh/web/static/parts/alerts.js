// What refuses a result or may void it, with the remedy in the page's own controls.
// Each is known by its finding's code and parameters. No sentence is ever read.

import { button, problem, row } from "../core/controls.js";
import { h } from "../core/dom.js";
import { OVERRULES } from "./selection.js";

const WORDS = {
  several_voices({ name, picked }) {
    if (picked === 0)
      return `${name} seems to hold several voices. It is taken as one, since “It is all one voice” is ticked.`;
    return `${name} holds several voices. Choose a speaker under its picture, or mark stretches of one voice. If it is one person, tick “It is all one voice” under More settings.`;
  },
  synthetic: ({ name, overruled }) =>
    !overruled &&
    `${name} resembles converted or synthetic speech, to which a likelihood ratio does not apply. Have its authenticity examined.`,
  two_known_voices: ({ name }) =>
    `${name} does not sound enough like the speaker’s other recordings to be one voice with them. Remove the one that is wrong.`,
  known_in_population: ({ name, speaker }) =>
    `${name} sounds like the population’s speaker ${speaker}. If it is that person, add speaker!=${speaker} to Filters. If it is someone else, leaving them out would overstate the evidence.`,
};

const ADVICE = {
  perhaps_several_voices: () => "Choose a speaker under its picture, or mark the stretches to use.",
  unfamiliar: () => "Choose a cohort or a population under “What the likelihood ratio rests on”.",
};

function reveal(recording) {
  recording.open = true;
  document.getElementById(recording.key).scrollIntoView();
}

export function alerts(job, recordings) {
  return (job.alerts ?? []).map(({ code, message, refuses, parameters = {} }) => {
    const upload = job.uploads[parameters.name];
    const recording = recordings.find(({ audio }) => audio.id === upload && upload);
    const canOverrule =
      refuses && recording && code in OVERRULES && !recording.overrule.includes(code);
    const isOverruled = refuses && recording?.overrule.includes(code);
    const text = [WORDS[code]?.(parameters) || message, ADVICE[code]?.(parameters)]
      .filter(Boolean)
      .join(" ");
    return problem(
      text,
      recording &&
        row(
          button("Show the recording", () => reveal(recording)),
          canOverrule &&
            button(`Overrule on record: ${OVERRULES[code]}`, () => recording.overrule.push(code)),
          isOverruled &&
            h(
              "span",
              { role: "status" },
              "Overruled. Run it again, and the report will record that.",
            ),
        ),
    );
  });
}
