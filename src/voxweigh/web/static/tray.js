// A place to drop one recording, or several.

import { button, el } from "./dom.js";
import { keep } from "./kept.js";
import { Recording } from "./recording.js";

export class Tray {
  recordings = [];
  #list = el("div");

  constructor(title, { several = false, changed = () => {}, gallery } = {}) {
    Object.assign(this, { title, several, changed, gallery });
    const picker = el("input", { type: "file", multiple: several, hidden: true, "aria-label": title });
    picker.onchange = () => { this.#add([...picker.files]); picker.value = ""; };
    this.pick = button(several ? "Choose files" : "Choose a file", () => picker.click());
    this.drop = el("div", { className: "drop" }, several ? "Drop recordings here, or " : "Drop a recording here, or ", this.pick, picker);
    this.node = el("section", { className: "panel", "aria-label": title }, el("h2", {}, title), this.#list, this.drop);
    this.node.ondragover = (event) => { event.preventDefault(); this.drop.classList.add("over"); };
    this.node.ondragleave = () => this.drop.classList.remove("over");
    this.node.ondrop = (event) => { this.node.ondragleave(); this.#add([...event.dataTransfer.files]); };
    const earlier = keep(title, () => this.recordings.map(({ state }) => state).filter(({ upload }) => upload));
    if (earlier?.length) this.#add(earlier);
  }

  get sources() {
    if (!this.recordings.length) throw new Error(`Add a file under “${this.title}” first.`);
    return this.recordings.map((recording) => recording.source);
  }

  clear() {
    for (const recording of this.recordings.splice(0)) recording.remove();
    this.#settle();
  }

  #add(files) {
    if (files.length && !this.several) this.clear();
    for (const file of this.several ? files : files.slice(0, 1)) {
      const removed = () => {
        this.recordings = this.recordings.filter((each) => each !== recording);
        this.#settle();
        this.pick.focus();
      };
      const recording = new Recording(file, { changed: this.changed, removed, gallery: this.gallery });
      this.recordings.push(recording);
      this.#list.append(recording.node);
    }
    this.#settle();
  }

  #settle() {
    const full = !this.several && this.recordings.length > 0;
    if (full && document.activeElement === this.pick) Object.assign(this.#list, { tabIndex: -1 }).focus();
    this.drop.hidden = full;
    this.changed();
  }
}
