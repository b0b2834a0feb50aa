// Plays stretches of a recording, fetched a few seconds at a time so that hours start at once.
// One sound plays at a time.

import { redraw } from "../core/dom.js";
import { pause, request } from "../core/requests.js";

const RATE = 16000,
  PIECE_S = 8,
  AHEAD_S = 3,
  LEAD_S = 0.03,
  WAV_HEADER_BYTES = 44;
let context,
  current = null,
  failure = "";

// The argument of the `play` that is going on, or null.
export const playing = () => current?.sound ?? null;

// Why the last sound broke off, if it did.
export const playingProblem = () => failure;

// Stops whatever plays, or only a sound of this `owner`.
export function stop(owner) {
  if (!current || (owner && current.sound.owner !== owner)) return;
  current.output.disconnect();
  current = null;
  redraw();
}

// `sound` has the `address` of a channel and its `spans`. Its `readyTo()` tells how far the server
// has decoded, and its `moved(time)` follows the playing. This settles when it ends or is stopped.
export async function play(sound) {
  stop();
  context ??= new AudioContext({ sampleRate: RATE });
  context.resume();
  const own = { sound, output: new GainNode(context), queued: [], until: 0 };
  own.output.connect(context.destination);
  [current, failure] = [own, ""];
  redraw();
  followPlaying(own);
  try {
    for (const [first, last] of sound.spans) {
      for (let start = first; start < last && current === own; start += PIECE_S) {
        await queue(own, start, Math.min(last, start + PIECE_S));
      }
    }
    while (current === own && context.currentTime < own.until) await pause(30);
  } catch (error) {
    if (current === own) failure = `The sound broke off. ${error.message}`;
  }
  if (current === own) stop();
}

function followPlaying(own) {
  if (current !== own) return;
  const now = context.currentTime,
    piece = own.queued.findLast(({ at }) => at <= now);
  if (piece) own.sound.moved(piece.start + Math.min(now - piece.at, piece.length));
  requestAnimationFrame(() => followPlaying(own));
}

async function queue(own, start, end) {
  while (
    current === own &&
    (own.until - context.currentTime > AHEAD_S || own.sound.readyTo() < end)
  )
    await pause(50);
  if (current !== own) return;
  const wav = await request(`${own.sound.address}&start=${start}&end=${end}`);
  const samples = new Int16Array(await wav.arrayBuffer(), WAV_HEADER_BYTES);
  if (!samples.length) return;
  const buffer = new AudioBuffer({ length: samples.length, sampleRate: RATE });
  buffer.copyToChannel(
    Float32Array.from(samples, (value) => value / 32768),
    0,
  );
  const node = new AudioBufferSourceNode(context, { buffer });
  const at = Math.max(own.until, Math.ceil((context.currentTime + LEAD_S) * RATE) / RATE);
  node.connect(own.output);
  node.start(at);
  own.queued.push({ at, start, length: buffer.duration });
  own.until = at + buffer.duration;
}
