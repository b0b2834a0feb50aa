// A label file that goes with a recording.

import { button, el, fill, problemBox } from "./dom.js";
import { discard, upload } from "./jobs.js";

export class Attachment {
  // Its `id` and `name` on the server; null until it has arrived, and undefined if there is none.
  file;
  problem = problemBox();
  #text = el("bdi");
  #row;

  constructor(kind, changed) {
    Object.assign(this, { kind, changed });
    this.picker = el("input", { type: "file", onchange: () => { this.#set(this.picker.files[0]); this.picker.value = ""; } });
    const remove = button(`Remove the ${kind.toLowerCase()}`, () => this.#set(), { className: "quiet" });
    this.#row = el("div", { className: "row middle", hidden: true }, this.#text, remove);
    this.node = el("div", {}, this.#row, this.problem);
  }

  show(more = "") {
    this.#row.hidden = this.file === undefined;
    fill(this.#text, this.file && `${this.kind} from ${this.file.name}${more}`);
  }

  discard() {
    if (this.file) discard(`uploads/${this.file.id}`);
  }

  async #set(file) {
    this.discard();
    fill(this.problem);
    this.file = file && null;
    if (file) this.file = await upload(file).catch((error) => fill(this.problem, error.message) && null);
    this.show();
    this.changed();
  }
}
