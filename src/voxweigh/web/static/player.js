// Plays stretches of a recording, fetched a few seconds at a time so that hours start at once.

import { pause, request } from "./dom.js";

const RATE = 16000, PIECE_S = 8, AHEAD_S = 3, WAV_HEADER_BYTES = 44;
let context, current;

export function stop() {
  current?.stop();
}

// `address(start, end)` names a stretch's sound; `readyTo()` is how far the server has decoded.
// `moved(time)` follows the playing. The promise settles when it ends or is stopped.
export async function play(spans, address, readyTo, moved) {
  stop();
  context ??= new AudioContext({ sampleRate: RATE });
  context.resume();
  const output = new GainNode(context);
  output.connect(context.destination);
  const queued = [];
  let playing = true, until = 0;
  const mine = (current = { stop() { playing = false; output.disconnect(); } });
  (function follow() {
    if (!playing) return;
    const now = context.currentTime, piece = queued.findLast(({ at }) => at <= now);
    if (piece) moved(piece.start + Math.min(now - piece.at, piece.length));
    requestAnimationFrame(follow);
  })();
  try {
    for (const [first, last] of spans) {
      for (let start = first; start < last && playing; start += PIECE_S) {
        const end = Math.min(last, start + PIECE_S);
        while (playing && (until - context.currentTime > AHEAD_S || readyTo() < end)) await pause(50);
        if (!playing) return;
        const samples = new Int16Array(await (await request(address(start, end))).arrayBuffer(), WAV_HEADER_BYTES);
        if (!samples.length) break;
        const buffer = new AudioBuffer({ length: samples.length, sampleRate: RATE });
        buffer.copyToChannel(Float32Array.from(samples, (value) => value / 32768), 0);
        const node = new AudioBufferSourceNode(context, { buffer });
        const at = Math.max(until, Math.ceil((context.currentTime + 0.03) * RATE) / RATE);
        node.connect(output);
        node.start(at);
        queued.push({ at, start, length: buffer.duration });
        until = at + buffer.duration;
      }
    }
    while (playing && context.currentTime < until) await pause(30);
  } finally {
    mine.stop();
  }
}
