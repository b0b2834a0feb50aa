// Uploads, and long work on the server with its progress.

import { button, call, el, fill, pause, problemBox, request } from "./dom.js";

export const settings = await call("settings");

export async function upload(file, name = file.name) {
  if (file.size > settings.max_upload_mb * 1e6) {
    const limit = settings.max_upload_mb.toLocaleString("en");
    throw new Error(`${name}: is over the limit of ${limit} MB. Cut it, or start the server with a higher --max-upload-mb.`);
  }
  const path = `uploads?name=${encodeURIComponent(name)}`;
  return (await request(path, { method: "PUT", body: file })).json();
}

export const discard = (path) => call(path, "DELETE").catch(() => {});

// One piece of work at a time. Starting another, or cancelling, deletes the last and its files.
export class Slot {
  #current;
  id;

  cancel() {
    this.#current?.then(({ id }) => discard(`jobs/${id}`), () => {});
    this.#current = this.id = undefined;
  }

  // Gives the finished job, or null if it was cancelled. An order with an `id` rejoins that job.
  async run(order, watch = () => {}) {
    this.cancel();
    this.id = order.id;
    const mine = (this.#current = order.id ? call(`jobs/${order.id}`) : call("jobs", "POST", order));
    try {
      for (let job = await mine, wait = 40; mine === this.#current; wait = Math.min(wait + 5, 400)) {
        this.id = job.id;
        if (job.status === "failed") throw new Error(job.error);
        watch(job);
        if (job.status === "done") return job;
        await pause(wait);
        job = await call(`jobs/${job.id}`);
      }
    } catch (error) {
      if (mine === this.#current) throw error;
    }
    return null;
  }
}

const STAGES = { population: "Matching the population to the case", recordings: "Reading the recordings" };

// A Slot that shows its progress, a Cancel button and any error.
export class Runner {
  #slot = new Slot();
  #turn = 0;
  #bar = el("progress", { "aria-label": "Progress" });
  #status = el("span", { role: "status", className: "soft" });
  #stop = button("Cancel", () => this.cancel("Cancelled."));
  #problem = problemBox();
  #returnTo;

  constructor() {
    this.node = el("div", {}, el("div", { className: "row middle" }, this.#bar, this.#status, this.#stop), this.#problem);
    this.#idle();
  }

  get id() {
    return this.#slot.id;
  }

  get busy() {
    return !this.#stop.hidden;
  }

  cancel(message = "") {
    this.#turn += 1;
    this.#slot.cancel();
    this.#idle(message);
  }

  // `order` is a function, so that a form that is not ready can throw its reason.
  async run(order, label) {
    const turn = ++this.#turn;
    this.#returnTo = document.activeElement;
    this.#bar.hidden = this.#stop.hidden = this.#bar.parentNode.hidden = false;
    fill(this.#problem);
    this.#watch({}, label);
    try {
      return await this.#slot.run(order(), (job) => this.#watch(job, label));
    } catch (error) {
      fill(this.#problem, error.message);
      return null;
    } finally {
      if (turn === this.#turn) this.#idle();
    }
  }

  #watch({ status, stage, done, total }, label) {
    const counted = total && done < total;
    const text = status === "waiting" ? `${label} (waiting its turn)` : STAGES[stage] ?? stage ?? label;
    const shown = counted ? `${text}: ${done} of ${total}` : `${text}…`;
    if (this.#status.textContent !== shown) fill(this.#status, shown);
    if (counted) this.#bar.value = done / total;
    else this.#bar.removeAttribute("value");
  }

  #idle(message = "") {
    if (document.activeElement === this.#stop) this.#returnTo?.focus();
    this.#bar.hidden = this.#stop.hidden = true;
    this.#bar.parentNode.hidden = !message;
    fill(this.#status, message);
  }
}
