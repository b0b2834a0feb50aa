// One uploaded recording: look at it, play it, and choose the part to use.

import { Attachment } from "./attachment.js";
import { button, el, field, fill, input, options, problemBox, select } from "./dom.js";
import { Runner, Slot, discard, settings, upload } from "./jobs.js";
import { play, stop } from "./player.js";
import { clock, merged, parsed, without, written } from "./times.js";
import { SPEAKER_COLOURS, Viewer } from "./viewer.js";

const TURNS_UNASKED_UP_TO_S = 300;
const total = (spans) => spans.reduce((sum, [start, end]) => sum + end - start, 0);
const numbered = (count) => Array.from({ length: count }, (_, at) => [at + 1, `${at + 1}`]);

export class Recording {
  #upload;
  #labels = new Attachment("Labels", () => this.#attached(this.#labels, "tier", "label"));
  #phones = new Attachment("Speech sounds", () => this.#attached(this.#phones, "phone_tier"));
  #labelled = null;
  #labelSlot = new Slot();
  #view = {};
  #slot = new Slot();
  #turns = new Runner();
  #playing = null;
  #removed = false;
  #status = el("span", { className: "soft grow" }, "Uploading…");
  #problem = problemBox();
  #speakers = el("div", { className: "row middle", hidden: true });
  #play = button("Play", () => this.#toggle());
  #inputs = {
    channel: select([], { onchange: () => this.#changeChannel() }),
    track: select([], { onchange: () => this.#open() }),
    times: input({ placeholder: "All of it", oninput: () => this.#readTimes() }),
    text: input(),
    voice: input({ type: "number", min: 0 }),
    tier: input({ onchange: () => this.#readLabels() }),
    label: input({ onchange: () => this.#readLabels() }),
    phone_tier: input(),
    rate: input({ type: "number", min: 4000, onchange: () => this.#open() }),
    encoding: select([["", "From its header"], ...settings.encodings.map((name) => [name, name])], { onchange: () => this.#open() }),
  };
  #speakerCount = input({ type: "number", min: 1, placeholder: "Unknown" });

  // `file` is a File, or the `state` from before a reload.
  // `gallery()` gives the gallery that names the speakers, if any.
  constructor(file, { changed, removed, gallery = () => "" }) {
    Object.assign(this, { name: file.name, changed, gallery });
    this.viewer = new Viewer(file.name, {
      address: (start, end, width) => `${this.#address("picture", start, end)}&width=${width}`,
      choose: (spans) => this.#choose(spans),
      toggle: () => this.#toggle(),
      fail: (error) => this.#complain(error),
    });
    const { channel, track, times, text, voice, tier, label, phone_tier, rate, encoding } = this.#inputs;
    const stretches = Object.assign(field("Stretches to use", times), { className: "field grow" });
    this.tools = el("div", { className: "row", hidden: true }, this.#play,
      button("+", () => this.viewer.zoom(2), { "aria-label": "Zoom in" }),
      button("−", () => this.viewer.zoom(0.5), { "aria-label": "Zoom out" }),
      field("Track", track), field("Channel", channel), stretches,
      button("Find speakers", () => this.#findSpeakers()));
    this.more = el("details", {}, el("summary", {}, "More settings"), el("div", { className: "fields" },
      field("What is said", text, "For the systems that use the words"),
      field("Number of speakers", this.#speakerCount, "For Find speakers"),
      field("Voice", voice, "One of several, as a refusal numbers them; 0 takes all as one"),
      field("Labels", this.#labels.picker, "A TextGrid or RTTM file that picks the stretches"),
      field("Tier", tier), field("Label", label),
      field("Speech sounds", this.#phones.picker, "A TextGrid of phones, for segmental and formants"), field("Their tier", phone_tier),
      field("Rate", rate, "In Hz, for a file without a header"), field("Encoding", encoding)));
    const remove = button("Remove", () => { this.remove(); removed(); }, { className: "quiet", "aria-label": `Remove ${file.name}` });
    this.node = el("article", { className: "recording", oninput: changed },
      el("div", { className: "row middle" }, el("h3", {}, el("bdi", {}, file.name)), this.#status, remove),
      this.#problem, this.viewer.node, this.tools, this.#turns.node, this.#speakers, this.more, this.#labels.node, this.#phones.node);
    if (file.upload) this.#restore(file);
    else upload(file).then(({ id }) => {
      this.#upload = id;
      if (this.#removed) return this.remove();
      this.#open();
      this.#readLabels();
    }, (error) => { fill(this.#status); this.#complain(error); });
  }

  get state() {
    const values = Object.entries(this.#inputs).map(([name, { value }]) => [name, value]);
    return { name: this.name, upload: this.#upload, labels: this.#labels.file, phones: this.#phones.file, values, view: this.#slot.id, turns: this.#turns.id };
  }

  #restore({ upload, labels, phones, values, view, turns }) {
    [this.#upload, this.#labels.file, this.#phones.file] = [upload, labels, phones];
    this.#phones.show();
    for (const [name, value] of values) {
      // The channels and tracks are listed only once the file has been read.
      if (this.#inputs[name].length === 0) fill(this.#inputs[name], options([[value, value]]));
      this.#inputs[name].value = value;
    }
    this.#open(view, turns);
    this.#readLabels();
  }

  // The settings of a Source, for the server.
  get source() {
    if (!this.#upload) throw new Error(`${this.name} is not uploaded. Wait for it, or remove it.`);
    if ([this.#labels.file, this.#phones.file].includes(null)) throw new Error(`The labels of ${this.name} are not uploaded. Wait, or choose them again.`);
    return this.#settings;
  }

  get #settings() {
    const values = Object.entries(this.#inputs).map(([name, { value }]) => [name, value.trim() || null]);
    return { audio: this.#upload, labels: this.#labels.file?.id, phones: this.#phones.file?.id, ...Object.fromEntries(values) };
  }

  remove() {
    this.#removed = true;
    if (this.#playing) stop();
    this.#slot.cancel();
    this.#turns.cancel();
    this.#labelSlot.cancel();
    this.#labels.discard();
    this.#phones.discard();
    if (this.#upload) discard(`uploads/${this.#upload}`);
    this.node.remove();
  }

  // Plays the chosen stretches, or everything, from a time on.
  async play(from = 0) {
    const spans = this.viewer.chosen.length ? this.viewer.chosen : [[0, this.viewer.duration]];
    const left = without(spans, [[0, from]]), mine = (this.#playing = {});
    const readyTo = () => (this.#view.format ? Infinity : this.#view.ready_s);
    fill(this.#play, "Pause");
    await play(left.length ? left : spans, (start, end) => this.#address("sound", start, end), readyTo, (time) => {
      this.viewer.moveTo(time);
      this.node.dataset.played = time.toFixed(2);
    }).catch((error) => this.#complain(error));
    if (this.#playing !== mine) return;
    this.#playing = null;
    fill(this.#play, "Play");
    if (this.viewer.cursor > spans.at(-1)[1] - 0.15) this.viewer.moveTo(spans[0][0]);
  }

  #toggle() {
    if (this.#playing) stop();
    else this.play(this.viewer.cursor);
  }

  get #channel() {
    return Number(this.#inputs.channel.value || 1);
  }

  #address(kind, start, end) {
    return `jobs/${this.#view.id}/${kind}?channel=${this.#channel}&start=${start}&end=${end}`;
  }

  #complain(error) {
    fill(this.#problem, error.message);
  }

  // With the identifiers of earlier jobs, it takes up their results.
  async #open(viewId, turnsId) {
    if (!this.#upload) return;
    const { audio, track, rate, encoding } = this.#settings;
    if (this.#playing) stop();
    this.#showSpeakers([]);
    fill(this.#problem);
    fill(this.#status, "Reading…");
    Object.assign(this.viewer, { duration: 0, range: null, cursor: 0 });
    this.viewer.node.hidden = this.tools.hidden = true;
    try {
      const done = await this.#slot.run({ id: viewId, task: "view", source: { audio, track, rate, encoding } }, (job) => this.#update(job));
      if (done && turnsId) this.#findSpeakers(turnsId);
      else if (done) this.#findSpeakersIfQuick();
    } catch (error) {
      fill(this.#status);
      this.#complain(error);
      this.more.open ||= error.message.includes("header");
    }
  }

  #update(view) {
    const before = this.#view, { channel, track } = this.#inputs;
    this.#view = view;
    if (!view.duration_s) return;
    for (const [control, count] of [[channel, view.channels], [track, view.tracks]]) {
      control.parentNode.hidden = count < 2;
      if (control.length === count + 1) continue;
      const value = control.value <= count ? control.value : "";
      fill(control, options([["", "Not chosen (showing 1)"], ...numbered(count)])).value = value;
    }
    this.viewer.node.hidden = this.tools.hidden = false;
    Object.assign(this.viewer, { duration: view.duration_s, speech: view.speech?.[this.#channel - 1] ?? [] });
    const decoding = `decoding, ${Math.round((100 * view.ready_s) / view.duration_s)}%`;
    const speech = view.speech ? `${total(this.viewer.speech).toFixed(1)} s of speech, in blue` : "finding the speech…";
    fill(this.#status, [clock(view.duration_s, 1), view.format ?? decoding, view.format && speech].filter(Boolean).join(" · "));
    this.#readTimes();
    if (view.ready_s !== before.ready_s || view.id !== before.id || view.format !== before.format) this.viewer.refresh();
  }

  #changeChannel() {
    if (this.#playing) stop();
    this.#showSpeakers([]);
    this.#update(this.#view);
    this.viewer.refresh();
    this.#findSpeakersIfQuick();
  }

  #readTimes() {
    const text = this.#inputs.times.value;
    const { duration } = this.viewer, typed = parsed(text, duration);
    const untyped = typed.length ? without([[0, duration]], typed) : [];
    this.viewer.chosen = this.#labelled ? without(this.#labelled, untyped) : typed;
    this.#labels.show(this.#labelled ? `: ${total(this.viewer.chosen).toFixed(1)} s are used` : "");
    this.#inputs.times.placeholder = this.#labels.file ? "All that the labels pick" : "All of it";
    for (const each of this.#speakers.querySelectorAll("button")) each.ariaPressed = each.value === text;
    this.viewer.draw();
  }

  #choose(spans) {
    this.#inputs.times.value = written(spans);
    this.#readTimes();
    this.changed();
  }

  // A file's settings go with it.
  #attached(attachment, ...names) {
    if (attachment.file === undefined) for (const name of names) this.#inputs[name].value = "";
    this.changed();
    this.#readLabels();
  }

  async #readLabels() {
    const { audio, labels, tier, label } = this.#settings;
    this.#labelSlot.cancel();
    this.#labelled = null;
    this.#readTimes();
    if (!audio || !labels) return;
    fill(this.#labels.problem);
    try {
      const job = await this.#labelSlot.run({ task: "stretches", source: { audio, labels, tier, label } });
      if (job) this.#labelled = job.spans;
    } catch (error) {
      fill(this.#labels.problem, error.message);
    }
    this.#readTimes();
  }

  #findSpeakersIfQuick() {
    const { duration_s, channels, tracks, speech } = this.#view;
    const definite = (channels === 1 || this.#inputs.channel.value) && (tracks === 1 || this.#inputs.track.value);
    if (definite && duration_s <= TURNS_UNASKED_UP_TO_S && speech?.[this.#channel - 1].length) {
      this.#findSpeakers();
    }
  }

  async #findSpeakers(id) {
    const { audio, channel, track, rate, encoding } = this.#settings;
    const order = { id, task: "turns", source: { audio, channel, track, rate, encoding }, speakers: this.#speakerCount.value || null, gallery: this.gallery() };
    const job = await this.#turns.run(() => order, "Finding who speaks when");
    if (job) this.#showSpeakers(job.speakers, job.notes);
  }

  // A speaker's button chooses their turns, less any moment at which someone else also talks.
  #showSpeakers(speakers, notes = []) {
    if (!speakers.length) this.#turns.cancel();
    this.viewer.speakers = speakers;
    const buttons = speakers.map(({ name, spans }, at) => {
      const alone = without(merged(spans), speakers.flatMap((other, place) => (place === at ? [] : other.spans)));
      const swatch = el("span", { className: "swatch" });
      swatch.style.background = SPEAKER_COLOURS[at % SPEAKER_COLOURS.length];
      const choose = ({ currentTarget }) => this.#choose(currentTarget.ariaPressed === "true" ? [] : alone);
      return button([swatch, el("bdi", {}, name), ` · ${clock(total(spans))}`], choose, { value: written(alone), disabled: !alone.length });
    });
    const hint = speakers.length > 1 ? "Choose one to use only their turns, and check them by ear." : "One speaker was found.";
    fill(this.#speakers, buttons, el("small", {}, speakers.length > 0 && `${hint} `, notes.join(" "))).hidden = !speakers.length && !notes.length;
    this.#readTimes();
  }
}
