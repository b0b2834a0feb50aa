// Times as people write them: 12-30.5, 1:05-1:40. The rules are those of `audio/source.py`.

const CLOCK = String.raw`\d{1,9}(?::[0-5]?\d){0,2}(?:\.\d+)?`;
const RANGE = new RegExp(String.raw`^(${CLOCK})\s*[-–—−]\s*(${CLOCK})?$`);
const END_TOLERANCE_S = 0.5,
  SHORTEST_PIECE_S = 0.02;

export function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const minutes = Math.floor(rounded / 60);
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  const hours = Math.floor(minutes / 60);
  return hours ? `${hours}:${String(minutes % 60).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

const exactly = (time) => clock(time, 6).replace(/0{1,4}$/, "");

export const written = (spans) => spans.map((span) => span.map(exactly).join("-")).join(", ");

// A boundary that a machine chose ends in a mark of one microsecond, from which the report knows
// of it. The mark is hidden from the user, and stays until that boundary is changed.
const MARK = "001",
  MARKED = /([\d:]+\.\d{3})001\b/g;

export const withoutMarks = (text) => text.replace(MARKED, "$1");

export function withMarksOf(earlier, text) {
  const marked = new Set(earlier.match(MARKED));
  return text.replace(/[\d:]+\.\d{3}\b/g, (time) => (marked.has(time + MARK) ? time + MARK : time));
}

const seconds = (text) => text.split(":").reduce((sum, each) => 60 * sum + Number(each), 0);

// The stretches of a text, merged, within a recording's duration. Throws what is wrong with it.
export function parsed(text, duration = Infinity) {
  if (!text.trim()) return [];
  return merged(
    text
      .replace(/^[,; ]+|[,; ]+$/g, "")
      .split(/[,;]/)
      .map((part) => {
        const range = part.trim(),
          found = RANGE.exec(range);
        if (!found)
          throw new Error(
            `Cannot read “${range.slice(0, 40)}”. Write ranges such as 12-30.5, 1:05-1:40, with a decimal point.`,
          );
        const start = seconds(found[1]),
          end = found[2] ? seconds(found[2]) : Infinity;
        if (start >= end) throw new Error(`“${range}” must start before it ends.`);
        if (start >= duration || (found[2] && end > duration + END_TOLERANCE_S)) {
          throw new Error(
            `“${range}” runs past the end of the recording, at ${clock(duration, 1)}.`,
          );
        }
        return [start, Math.min(end, duration)];
      }),
  );
}

export const total = (spans) => spans.reduce((sum, [start, end]) => sum + end - start, 0);

export function merged(spans) {
  const result = [];
  for (const [start, end] of [...spans].sort((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else result.push([start, end]);
  }
  return result;
}

// The parts of `spans` that lie in none of `others`.
export function without(spans, others) {
  const gaps = merged(others),
    pieces = [];
  for (const [start, end] of spans) {
    const edges = [start, ...gaps.filter(([from, to]) => from < end && to > start).flat(), end];
    for (let at = 0; at < edges.length; at += 2) {
      if (edges[at + 1] - edges[at] > SHORTEST_PIECE_S) pieces.push([edges[at], edges[at + 1]]);
    }
  }
  return pieces;
}
