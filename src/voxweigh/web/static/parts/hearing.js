// A player for voices of a linked pile: one at length, or several in turn to compare them by ear.

import { problem, quietButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { derived, isBusy, isDone } from "../core/jobs.js";
import { progress } from "./run.js";

const ALONE_S = 90,
  IN_TURN_S = 4,
  MOST_IN_TURN = 50;

// `voices` are of a link's result, and `now` is the one that sounds.
let hearing = null;

export function hear(voices) {
  hearing = { voices: voices.slice(0, MOST_IN_TURN), now: null, turn: (hearing?.turn ?? 0) + 1 };
}

export const isSounding = (voice) => hearing?.now === voice;

export function hearingBar() {
  if (!hearing) return null;
  const own = hearing,
    { voices } = own;
  const job = derived({
    task: "excerpts",
    recordings: voices.map(({ source }) => source),
    each_s: voices.length > 1 ? IN_TURN_S : ALONE_S,
  });
  const ontimeupdate = ({ target }) => {
    own.now = voices[job.starts_s.findLastIndex((start) => start <= target.currentTime)];
  };
  return h(
    "div",
    { className: "row middle hearing", role: "region", "aria-label": "Player" },
    isBusy(job) && progress(job, "Fetching the sound"),
    problem(job.error),
    isDone(job) &&
      h("audio", {
        key: own.turn,
        controls: true,
        autoplay: true,
        src: `jobs/${job.id}/files/sound`,
        ontimeupdate,
      }),
    h("bdi", {}, own.now?.label),
    quietButton("Close", () => {
      hearing = null;
    }),
  );
}

addEventListener("hashchange", () => {
  hearing = null;
});
