// Enrolments and other changes to galleries. Each names its own gallery, so it is unaffected by
// whatever a page shows meanwhile. The pages Galleries and Link share them.

import { button, counted, problem, quietButton, row } from "../core/controls.js";
import { h } from "../core/dom.js";
import { derived, isBusy, isDone, jobOf, submit } from "../core/jobs.js";
import { newKey, save, state } from "../core/store.js";
import { nameOf } from "./picker.js";
import { progress } from "./run.js";

// Each is `{ key, gallery, ticket }`. An enrolment also has its `name` and `sources`, and the `page`
// that lists it, perhaps `about` one group. It holds its `recordings`, so that they can be put back.
const changes = (state.galleryChanges ??= []);

const hasEnded = ({ ticket, cancelled }) => (ticket ? !isBusy(jobOf(ticket)) : cancelled);

// A number that rises whenever a change to this gallery ends.
export const galleryVersion = (gallery) =>
  changes.filter((each) => each.gallery === gallery && hasEnded(each)).length;

export function changeGallery(order, more = {}) {
  changes.push({ key: newKey(), gallery: order.gallery, ticket: submit(order), ...more });
  return changes.at(-1);
}

export const changeOf = (key) => changes.find((each) => each.key === key);

export const enrol = ({ page, about, gallery, name, sources, recordings = [], trusted = false }) =>
  changeGallery(
    { task: "enrol", gallery, name, recordings: sources, trust_names: trusted },
    { page, about, name, sources, recordings },
  );

// Whether an enrolment may have made this gallery's file.
export const hasBeenEnrolledIn = (gallery) =>
  changes.some(
    (each) =>
      each.gallery === gallery &&
      (each.cancelled || (each.ticket && jobOf(each.ticket).voices > 0)),
  );

async function cancel(enrolment) {
  enrolment.ticket = null;
  await save(); // what was kept can be listed only once the work has stopped
  enrolment.cancelled = true;
}

function dismiss(enrolment) {
  Object.assign(enrolment, { dismissed: true, recordings: [] });
}

function whatWasKept({ gallery, name }) {
  const job = derived({ task: "enrolled", gallery, name }, galleryVersion(gallery));
  if (!isDone(job)) return problem(job.error);
  const files = job.recordings.map(({ path }) => nameOf(path));
  if (!files.length) return h("p", {}, `Cancelled. Nothing is enrolled as ${name}.`);
  return h(
    "p",
    {},
    `Cancelled. The gallery holds ${counted(files.length, "recording")} of ${name}: ${files.join(", ")}.`,
  );
}

function outcomes(enrolment, job) {
  const anyway = (at) => {
    const recordings = enrolment.recordings.slice(at, at + 1);
    enrol({ ...enrolment, sources: [enrolment.sources[at]], recordings, trusted: true });
    enrolment.retried = [...(enrolment.retried ?? []), at];
  };
  return [
    job.outcomes.map(({ path, speaker, status, refused, code }, at) => {
      if (enrolment.retried?.includes(at)) return null;
      if (code === "other_voice")
        return problem(
          `${path} sounds like another speaker than the earlier recordings of ${speaker}. Check the name.`,
          row(button("The name is right: enrol it", () => anyway(at))),
        );
      if (code === "several_voices")
        return problem(
          `${path} holds several voices. Choose a speaker under its picture, and enrol it again.`,
        );
      if (code === "synthetic")
        return problem(
          `${path} resembles converted or synthetic speech. If it is natural, overrule that under its More settings, and enrol it again.`,
        );
      return (
        problem(refused) ||
        h(
          "p",
          {},
          `${nameOf(path)}: ${status === "already" ? "was already enrolled" : "enrolled"} as ${speaker}.`,
        )
      );
    }),
    job.notes.map((note) => problem(note)),
  ];
}

// Those of an enrolment's recordings that may still need work.
function leftOver({ recordings, retried = [] }, job) {
  return recordings.filter(
    (_, at) => !isDone(job) || (job.outcomes[at].refused && !retried.includes(at)),
  );
}

// `putBack(name, recordings)` returns recordings to the page's form, and tells whether it could.
export function enrolmentsView(page, { about, putBack }) {
  return changes
    .filter((each) => each.page === page && each.about === about && !each.dismissed)
    .reverse()
    .map((enrolment) => {
      const job = enrolment.ticket && jobOf(enrolment.ticket),
        left = leftOver(enrolment, job);
      const isOver = !isBusy(job),
        isStopped = !enrolment.ticket;
      return h(
        "div",
        {
          key: enrolment.key,
          className: "enrolment",
          role: "group",
          "aria-label": `Enrolment of ${enrolment.name}`,
        },
        h(
          "div",
          { className: "row middle title" },
          h(
            "span",
            { className: "grow" },
            h("strong", {}, h("bdi", {}, enrolment.name)),
            h("span", { className: "soft" }, ` in ${nameOf(enrolment.gallery)}`),
          ),
          isOver &&
            left.length > 0 &&
            button("Put back in the form", () => {
              if (putBack(enrolment.name, left)) dismiss(enrolment);
            }),
          isOver && quietButton("Dismiss", () => dismiss(enrolment)),
        ),
        isBusy(job) && progress(job, "Enrolling", () => cancel(enrolment)),
        h(
          "div",
          { role: "status" },
          isStopped && whatWasKept(enrolment),
          problem(job?.error),
          isDone(job) && outcomes(enrolment, job),
        ),
      );
    });
}
