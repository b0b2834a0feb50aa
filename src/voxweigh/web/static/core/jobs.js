// Work on the server. The state holds only a ticket for each job: `{ id, order }`, with the order
// as text. A job is cancelled, and its files are deleted, by dropping its ticket.

import { afterEachDraw, redraw } from "./dom.js";
import { call, pause } from "./requests.js";
import { hold, newKey, onRelease, state } from "./store.js";

const RETRY_MS = 1000,
  SLOWEST_POLL_MS = 400;
const jobs = new Map(),
  submissions = new WeakMap(),
  asked = new Set();
state.derived ??= {};
state.awaited = {}; // nobody waits for those from before a reload

export function submit(order) {
  const ticket = { order: JSON.stringify(order) };
  submissions.set(
    ticket,
    call("jobs", order)
      .then(
        (job) => {
          hold(job.id);
          ticket.id = job.id;
        },
        (error) => {
          ticket.error = error.message;
        },
      )
      .finally(redraw),
  );
  return ticket;
}

// What is known of a ticket's job. Its `status` is waiting, running, done or failed.
export function jobOf(ticket) {
  if (ticket.error) return { status: "failed", error: ticket.error };
  if (!ticket.id && submissions.has(ticket)) return { status: "running" };
  if (!ticket.id)
    return { status: "failed", error: "The reload came before this had begun. Start it again." };
  if (!jobs.has(ticket.id)) {
    jobs.set(ticket.id, { status: "running" });
    follow(ticket.id);
  }
  return jobs.get(ticket.id);
}

export const isBusy = (job) => job?.status === "waiting" || job?.status === "running";

export const isDone = (job) => job?.status === "done";

async function follow(id) {
  for (let wait = 40; isBusy(jobs.get(id)); wait = Math.min(wait + 5, SLOWEST_POLL_MS)) {
    const before = jobs.get(id);
    const job = await call(`jobs/${id}`).catch((error) =>
      error.passing ? { ...before, unanswered: true } : { status: "failed", error: error.message },
    );
    if (!jobs.has(id)) return;
    if (JSON.stringify(job) !== JSON.stringify(before)) {
      jobs.set(id, job);
      redraw();
    }
    await pause(job.unanswered ? RETRY_MS : wait);
  }
}

// Runs a job of which only the outcome matters, and gives that.
export async function outcomeOf(order) {
  const key = newKey(),
    ticket = submit(order);
  state.awaited[key] = ticket;
  while (isBusy(jobOf(ticket))) await pause(40);
  delete state.awaited[key];
  return jobOf(ticket);
}

// The job for an order that follows from the state, such as the picture of a recording. It starts
// when a page first asks for it, and ends when none does. Another `version` starts it afresh.
export function derived(order, version = "") {
  const key = JSON.stringify([order, version]);
  asked.add(key);
  const ticket = state.derived[key];
  if (!ticket || !(ticket.id || submissions.has(ticket))) state.derived[key] = submit(order);
  return jobOf(state.derived[key]);
}

// Starts all derived jobs that have failed again.
export function retryDerived() {
  for (const [key, ticket] of Object.entries(state.derived)) {
    if (jobOf(ticket).status === "failed") delete state.derived[key];
  }
}

onRelease((id) => jobs.delete(id));
afterEachDraw(() => {
  for (const key in state.derived) if (!asked.has(key)) delete state.derived[key];
  asked.clear();
});
