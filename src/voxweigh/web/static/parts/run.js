// The work behind a page's main button. A result stays until a new one takes its place, and is
// marked whenever it does not belong to what the page now shows.
//
// `makeOrder()` gives the order for the page as it is, or throws the reason why there is none.

import { button, problem } from "../core/controls.js";
import { h } from "../core/dom.js";
import { isBusy, isDone, jobOf, submit } from "../core/jobs.js";

const STAGES = {
  population: "Matching the population to the case",
  cohort: "Matching the cohort to the case",
  recordings: "Reading the recordings",
  files: "Checking the files",
};
const startedHere = new WeakSet();

export const newRun = () => ({ latest: null, earlier: null, cancelled: false, obstacle: "" });

export function attempt(makeOrder) {
  try {
    const order = makeOrder();
    return { order, text: JSON.stringify(order) };
  } catch (error) {
    return { obstacle: error.message };
  }
}

export function start(run, makeOrder) {
  const { order, obstacle = "" } = attempt(makeOrder);
  run.obstacle = obstacle;
  if (!order) return;
  if (run.latest && isDone(jobOf(run.latest))) run.earlier = run.latest;
  run.latest = submit(order);
  run.cancelled = false;
  startedHere.add(run.latest);
}

export const isRunning = (run) => Boolean(run.latest) && isBusy(jobOf(run.latest));

// The result to show, if any: its `ticket` and `job`, and why it is `outdated`. A `fresh` one was just asked for.
export function resultOf(run, makeOrder) {
  const ticket = [run.latest, run.earlier].find((each) => each && isDone(jobOf(each)));
  if (!ticket) return null;
  let outdated = "";
  if (ticket.order !== attempt(makeOrder).text)
    outdated = "The recordings or settings have changed since this result.";
  else if (ticket !== run.latest)
    outdated = "This is the earlier result. The run after it has not finished.";
  return { ticket, job: jobOf(ticket), outdated, fresh: startedHere.has(ticket) };
}

export function progress(job, label, cancel) {
  const { status, doing, stage, done, total, unanswered } = job,
    isCounted = Boolean(stage) && done < total;
  let text = (isCounted && STAGES[stage]) || doing || label;
  if (unanswered) text = "The server does not answer. Trying again…";
  else if (status === "waiting") text = `${label} (waiting its turn)…`;
  else text += isCounted ? `: ${done} of ${total}` : "…";
  return h(
    "div",
    { className: "row middle" },
    h("progress", { "aria-label": "Progress", value: isCounted ? done / total : undefined }),
    h("span", { role: "status", className: "soft" }, text),
    cancel && button("Cancel", cancel),
  );
}

// Progress with a Cancel button, or what went wrong for as long as its cause remains.
export function runStatus(run, makeOrder, label) {
  const job = run.latest && jobOf(run.latest),
    now = attempt(makeOrder);
  const cancel = () => Object.assign(run, { latest: null, cancelled: true });
  return h(
    "div",
    {},
    isBusy(job) && progress(job, label, cancel),
    run.cancelled && h("p", { role: "status", className: "soft" }, "Cancelled."),
    run.obstacle === now.obstacle && problem(run.obstacle),
    job?.status === "failed" && run.latest.order === now.text && problem(job.error),
  );
}
