// Waveform, spectrogram, speech and speaker turns on one canvas, with a cursor and chosen stretches.

import { pause, request } from "../core/requests.js";
import { clock, merged, without } from "./times.js";

export const SPEAKER_COLOURS = [
  "#009e73",
  "#e69f00",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#6a51a3",
  "#8c8c00",
];
export const MARKING_HELP =
  "Drag across a picture to choose a stretch, and hold Shift to add another. From the keyboard, Space plays, the arrows move, + and − zoom, I and O mark a stretch, Escape clears and Ctrl+Z undoes.";
const BANDS = 128,
  HEIGHT = 230,
  SHORTEST_S = 0.2;
const WAVE = [4, 56],
  SPEECH = [63, 5],
  TURNS = [70, 7],
  SPECTRUM = [80, 128],
  RULER = 208;
const STEPS_S = [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200];
const SHORTEST_STRETCH_S = 0.05,
  SHORTEST_DRAG_PX = 4,
  RETRY_MS = 1000;

// It holds only where the user is looking. All else comes through `update`.
export class Viewer {
  duration = 0;
  cursor = 0;
  range = null; // null shows the whole recording
  #content = { chosen: [], speech: [], speakers: [] };
  #actions;
  #picture;
  #fetching = false;
  #stale = false;
  #mark = null;

  // The actions are `choose(spans)`, `undo()` and `toggle()`, which plays or pauses.
  constructor(name, actions) {
    this.#actions = actions;
    this.node = Object.assign(document.createElement("canvas"), {
      tabIndex: 0,
      role: "application",
    });
    this.node.ariaLabel = `Waveform and spectrogram of ${name}. Space plays, arrows move, plus and minus zoom, I and O mark a stretch.`;
    this.node.onkeydown = (event) => this.#key(event);
    this.node.onpointerdown = (event) => this.#drag(event);
    this.node.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    new ResizeObserver(() => this.refresh()).observe(this.node);
  }

  // `content` has the picture's `address` and its `readiness`, the `duration`, and spans: of the
  // `speech`, of each of the `speakers`, and those `chosen`.
  update(content) {
    const before = this.#content;
    if (JSON.stringify(content) === JSON.stringify(before)) return;
    [this.#content, this.duration] = [content, content.duration];
    if (content.address !== before.address) [this.#picture, this.#mark] = [null, null];
    if (this.range?.[1] > this.duration) this.range = null;
    this.draw();
    if (content.address !== before.address || `${content.readiness}` !== `${before.readiness}`)
      this.refresh();
  }

  // Moves the cursor with the sound.
  follow(time) {
    this.node.dataset.played = time.toFixed(2);
    if (!this.node.onpointermove) this.moveTo(time);
  }

  get shown() {
    return this.range ?? [0, this.duration];
  }

  moveTo(time) {
    this.cursor = Math.max(0, Math.min(this.duration, time));
    const [start, end] = this.shown;
    if (this.cursor < start || this.cursor > end)
      this.#show(this.cursor - 0.1 * (end - start), end - start);
    this.draw();
  }

  zoom(factor, around = this.cursor) {
    const [start, end] = this.shown,
      length = Math.max(SHORTEST_S, (end - start) / factor);
    this.#show(around - ((around - start) / (end - start)) * length, length);
  }

  // Fetches the picture again. Requests that arrive meanwhile become one.
  async refresh() {
    this.#stale = true;
    if (this.#fetching) return;
    this.#fetching = true;
    while (this.#stale && this.duration && this.node.clientWidth) {
      this.#stale = false;
      const [start, end] = this.shown,
        width = Math.min(this.node.clientWidth, 2000),
        { address } = this.#content;
      try {
        const bytes = await (
          await request(`${address}&start=${start}&end=${end}&width=${width}`)
        ).arrayBuffer();
        if (address !== this.#content.address) continue;
        this.#picture = { start, end, image: painted(new Uint8Array(bytes), width) };
        this.node.dataset.drawn = `${start.toFixed(1)}-${end.toFixed(1)}`;
        this.draw();
      } catch (error) {
        // Any other fault is the job's, and the page tells of that.
        if (error.passing) this.#stale = true;
        await pause(RETRY_MS);
      }
    }
    this.#fetching = false;
  }

  draw() {
    const width = this.node.clientWidth,
      [start, end] = this.shown,
      { speech, speakers, chosen } = this.#content;
    if (!width || !this.duration) return;
    Object.assign(this.node, {
      width: width * devicePixelRatio,
      height: HEIGHT * devicePixelRatio,
    });
    const pen = this.node.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    const x = (time) => ((time - start) / (end - start)) * width;
    const bars = (spans, [top, height], colour, least = 0.5) => {
      pen.fillStyle = colour;
      for (const [from, to] of spans) {
        if (to >= start && from <= end)
          pen.fillRect(x(from), top, Math.max(least, x(to) - x(from)), height);
      }
    };
    if (this.#picture) {
      const { image, start: from, end: to } = this.#picture;
      pen.drawImage(image, x(from), 0, x(to) - x(from), RULER);
    }
    bars(speech, SPEECH, "#0072b2");
    speakers.forEach((spans, at) =>
      bars(spans, TURNS, SPEAKER_COLOURS[at % SPEAKER_COLOURS.length]),
    );
    if (chosen.length) bars(without([[0, this.duration]], chosen), [0, RULER], "#ffffffc4");
    bars(chosen, [RULER, 3], "#1d3557");
    if (this.#mark !== null)
      bars([[this.#mark, this.cursor].sort((a, b) => a - b)], [0, RULER], "#0072b233", 2);
    bars([[this.cursor, this.cursor]], [0, RULER], "#b84e00", 1.5);
    pen.font = "11px system-ui, sans-serif";
    const step = STEPS_S.find((each) => (each / (end - start)) * width > 75) ?? STEPS_S.at(-1);
    pen.fillStyle = "#566173";
    for (let tick = Math.ceil(start / step); x(tick * step) < width - 40; tick += 1) {
      pen.fillRect(x(tick * step), RULER, 1, 7);
      pen.fillText(
        clock(tick * step, step < 0.1 ? 2 : step < 1 ? 1 : 0),
        x(tick * step) + 3,
        HEIGHT - 6,
      );
    }
    Object.assign(pen, { strokeStyle: "#fff", lineWidth: 3, lineJoin: "round" });
    for (const kHz of [2, 4, 6]) {
      for (const write of [pen.strokeText, pen.fillText])
        write.call(pen, `${kHz} kHz`, 5, RULER - (kHz / 8) * BANDS + 4);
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
    if (this.#mark === null) return;
    const span = [this.#mark, this.cursor]
      .sort((a, b) => a - b)
      .map((time) => Math.round(100 * time) / 100);
    this.#mark = null;
    if (span[1] - span[0] >= SHORTEST_STRETCH_S)
      this.#actions.choose(merged(add ? [...this.#content.chosen, span] : [span]));
    this.draw();
  }

  // A click only moves the cursor, so that a stretch begun with I can be ended there with O.
  #drag(down) {
    if (down.button) return;
    let dragging = false;
    const pressedAt = this.#timeAt(down);
    this.node.setPointerCapture(down.pointerId);
    this.moveTo(pressedAt);
    this.node.onpointermove = (event) => {
      dragging ||= Math.abs(event.offsetX - down.offsetX) > SHORTEST_DRAG_PX;
      if (!dragging) return;
      this.#mark = pressedAt;
      this.moveTo(this.#timeAt(event));
    };
    this.node.onpointercancel = () => {
      // a finger has scrolled the page
      if (dragging) this.#mark = null;
      dragging = false;
    };
    this.node.onlostpointercapture = () => {
      this.node.onpointermove = null;
      const from = Math.min(pressedAt, this.cursor);
      if (dragging) this.#finishMark(down.shiftKey);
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
    const [start, end] = this.shown,
      step = (end - start) / (event.shiftKey ? 10 : 100);
    const action = {
      " ": () => this.#actions.toggle(),
      arrowleft: () => this.moveTo(this.cursor - step),
      arrowright: () => this.moveTo(this.cursor + step),
      home: () => this.moveTo(0),
      end: () => this.moveTo(this.duration),
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(0.5),
      i: () => {
        this.#mark = this.cursor;
        this.draw();
      },
      o: () => this.#finishMark(true),
      escape: () => {
        if (this.#mark === null) this.#actions.choose([]);
        this.#mark = null;
        this.draw();
      },
      "control z": () => this.#actions.undo(),
    }[(event.ctrlKey || event.metaKey ? "control " : "") + event.key.toLowerCase()];
    if (!action || event.altKey) return;
    event.preventDefault();
    action();
  }
}

// The server's bytes as an image: an amplitude for each column, then its bands from 0 Hz up.
function painted(bytes, width) {
  const image = Object.assign(document.createElement("canvas"), { width, height: RULER }),
    pen = image.getContext("2d");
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
