// Recording to a WAV file. The browser's own cleaning is off: it would change the voice.

const RAW = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

// Gives a function that stops the recording and returns its file. `heard(peak, seconds)` follows it.
export async function record(heard) {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: RAW }).catch((error) => {
    throw new Error(
      `The microphone cannot be used (${error.message}). Connect one, and allow this page to use it.`,
    );
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule("parts/capture.js");
  const node = new AudioWorkletNode(context, "capture", {
    numberOfOutputs: 0,
    channelCount: 1,
    channelCountMode: "explicit",
  });
  const pieces = [];
  let count = 0,
    peak = 0;
  node.port.onmessage = ({ data }) => {
    pieces.push(Int16Array.from(data, (value) => 32767 * Math.max(-1, Math.min(1, value))));
    count += data.length;
    peak = Math.max(0.99 * peak, ...data);
    if (pieces.length % 16 === 0) heard(peak, count / context.sampleRate);
  };
  context.createMediaStreamSource(stream).connect(node);
  return () => {
    node.port.onmessage = null;
    stream.getTracks().forEach((track) => track.stop());
    context.close();
    return wav(pieces, count, context.sampleRate);
  };
}

function wav(pieces, count, rate) {
  const numbers = (...values) => Uint32Array.from(values);
  const monoPcm = Uint16Array.of(1, 1),
    twoBytes = Uint16Array.of(2, 16);
  const header = [
    "RIFF",
    numbers(36 + 2 * count),
    "WAVEfmt ",
    numbers(16),
    monoPcm,
    numbers(rate, 2 * rate),
    twoBytes,
  ];
  return new Blob([...header, "data", numbers(2 * count), ...pieces], { type: "audio/wav" });
}
