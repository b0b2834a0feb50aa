// Waveform, spectrogram, speech and speaker turns on one canvas, with a cursor and chosen stretches.

import { el, request } from "./dom.js";
import { clock, merged, without } from "./times.js";

export const SPEAKER_COLOURS = ["#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#d55e00", "#6a51a3", "#8c8c00"];
const BANDS = 128, HEIGHT = 230, SHORTEST_S = 0.2;
const WAVE = [4, 56], SPEECH = [63, 5], TURNS = [70, 7], SPECTRUM = [80, 128], RULER = 208;
const STEPS_S = [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200];

export class Viewer {
  duration = 0;
  cursor = 0;
  chosen = [];
  speech = [];
  speakers = [];
  range = null; // null shows the whole recording
  #picture;
  #fetching = false;
  #stale = false;
  #mark = null;

  // `address(start, end, width)` names a picture; `choose(spans)` hears of new stretches.
  constructor(name, { address, choose, toggle, fail }) {
    Object.assign(this, { address, choose, toggle, fail });
    const label = `Waveform and spectrogram of ${name}. Space plays, arrows move, plus and minus zoom, I and O mark a stretch.`;
    this.node = el("canvas", { tabIndex: 0, role: "application", "aria-label": label, hidden: true });
    this.node.onkeydown = (event) => this.#key(event);
    this.node.onpointerdown = (event) => this.#drag(event);
    this.node.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    new ResizeObserver(() => this.refresh()).observe(this.node);
  }

  get shown() {
    return this.range ?? [0, this.duration];
  }

  moveTo(time) {
    this.cursor = Math.max(0, Math.min(this.duration, time));
    const [start, end] = this.shown;
    if (this.cursor < start || this.cursor > end) this.#show(this.cursor - 0.1 * (end - start), end - start);
    this.draw();
  }

  zoom(factor, around = this.cursor) {
    const [start, end] = this.shown, length = Math.max(SHORTEST_S, (end - start) / factor);
    this.#show(around - ((around - start) / (end - start)) * length, length);
  }

  // Fetches the picture again. Requests that arrive meanwhile become one.
  async refresh() {
    this.#stale = true;
    if (this.#fetching) return;
    this.#fetching = true;
    try {
      while (this.#stale && this.duration && this.node.clientWidth) {
        this.#stale = false;
        const [start, end] = this.shown, width = Math.min(this.node.clientWidth, 2000);
        const bytes = new Uint8Array(await (await request(this.address(start, end, width))).arrayBuffer());
        this.#picture = { start, end, image: painted(bytes, width) };
        this.node.dataset.drawn = `${start.toFixed(1)}-${end.toFixed(1)}`;
        this.draw();
      }
    } catch (error) {
      this.fail(error);
    } finally {
      this.#fetching = false;
    }
  }

  draw() {
    const width = this.node.clientWidth, [start, end] = this.shown;
    if (!width || !this.duration) return;
    Object.assign(this.node, { width: width * devicePixelRatio, height: HEIGHT * devicePixelRatio });
    const pen = this.node.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const x = (time) => ((time - start) / (end - start)) * width;
    const bars = (spans, [top, height], colour, least = 0.5) => {
      pen.fillStyle = colour;
      for (const [from, to] of spans) {
        if (to >= start && from <= end) pen.fillRect(x(from), top, Math.max(least, x(to) - x(from)), height);
      }
    };
    if (this.#picture) {
      const { image, start: from, end: to } = this.#picture;
      pen.drawImage(image, x(from), 0, x(to) - x(from), RULER);
    }
    bars(this.speech, SPEECH, "#0072b2");
    this.speakers.forEach(({ spans }, at) => bars(spans, TURNS, SPEAKER_COLOURS[at % SPEAKER_COLOURS.length]));
    if (this.chosen.length) bars(without([[0, this.duration]], this.chosen), [0, RULER], "#ffffffc4");
    bars(this.chosen, [RULER, 3], "#1d3557");
    if (this.#mark !== null) bars([[this.#mark, this.cursor].sort((a, b) => a - b)], [0, RULER], "#0072b233", 2);
    bars([[this.cursor, this.cursor]], [0, RULER], "#b84e00", 1.5);
    pen.font = "11px system-ui, sans-serif";
    const step = STEPS_S.find((each) => (each / (end - start)) * width > 75) ?? STEPS_S.at(-1);
    pen.fillStyle = "#566173";
    for (let tick = Math.ceil(start / step); x(tick * step) < width - 40; tick += 1) {
      pen.fillRect(x(tick * step), RULER, 1, 7);
      pen.fillText(clock(tick * step, step < 0.1 ? 2 : step < 1 ? 1 : 0), x(tick * step) + 3, HEIGHT - 6);
    }
    Object.assign(pen, { strokeStyle: "#fff", lineWidth: 3, lineJoin: "round" });
    for (const kHz of [2, 4, 6]) {
      for (const write of [pen.strokeText, pen.fillText]) write.call(pen, `${kHz} kHz`, 5, RULER - (kHz / 8) * BANDS + 4);
    }
  }

  #show(start, length) {
    const first = Math.max(0, Math.min(start, this.duration - length));
    this.range = length >= this.duration ? null : [first, first + length];
    this.draw();
    this.refresh();
  }

  #timeAt(event) {
    const [start, end] = this.shown;
    return start + Math.max(0, Math.min(1, event.offsetX / this.node.clientWidth)) * (end - start);
  }

  #finishMark(add) {
    const span = [this.#mark ?? this.cursor, this.cursor].sort((a, b) => a - b);
    this.#mark = null;
    if (span[1] - span[0] >= 0.05) this.choose(merged([...(add ? this.chosen : []), span]));
    this.draw();
  }

  #drag(down) {
    if (down.button) return;
    this.node.setPointerCapture(down.pointerId);
    this.moveTo(this.#timeAt(down));
    this.node.onpointermove = (event) => {
      if (Math.abs(event.offsetX - down.offsetX) > 4) this.#mark ??= this.#timeAt(down);
      if (this.#mark !== null) this.moveTo(this.#timeAt(event));
    };
    this.node.onlostpointercapture = () => {
      this.node.onpointermove = null;
      const from = Math.min(this.#mark ?? this.cursor, this.cursor);
      this.#finishMark(down.shiftKey);
      this.moveTo(from);
    };
  }

  #wheel(event) {
    const [start, end] = this.shown;
    if (event.ctrlKey) this.zoom(event.deltaY < 0 ? 1.3 : 1 / 1.3, this.#timeAt(event));
    else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.#show(start + (event.deltaX / this.node.clientWidth) * (end - start), end - start);
    } else return;
    event.preventDefault();
  }

  #key(event) {
    const [start, end] = this.shown, step = (end - start) / (event.shiftKey ? 10 : 100);
    const action = {
      " ": () => this.toggle(),
      arrowleft: () => this.moveTo(this.cursor - step),
      arrowright: () => this.moveTo(this.cursor + step),
      home: () => this.moveTo(0),
      end: () => this.moveTo(this.duration),
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(0.5),
      i: () => { this.#mark = this.cursor; this.draw(); },
      o: () => this.#finishMark(true),
      escape: () => { this.#mark = null; this.choose([]); },
    }[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

// The server's bytes as an image: an amplitude for each column, then its bands from 0 Hz up.
function painted(bytes, width) {
  const image = el("canvas", { width, height: RULER }), pen = image.getContext("2d");
  const spectrum = pen.createImageData(width, BANDS);
  pen.fillStyle = "#1d3557";
  for (let column = 0; column < width; column += 1) {
    const size = Math.max(0.5, (bytes[column] / 255) * WAVE[1]);
    pen.fillRect(column, WAVE[0] + (WAVE[1] - size) / 2, 1, size);
    for (let band = 0; band < BANDS; band += 1) {
      const shade = bytes[width + column * BANDS + band] / 255;
      spectrum.data[4 * ((BANDS - 1 - band) * width + column) + 3] = 255 * shade ** 1.6;
    }
  }
  pen.putImageData(spectrum, 0, SPECTRUM[0]);
  return image;
}
