// Times as people write them: 12-30.5, 1:05-1:40.

export function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const minutes = Math.floor(rounded / 60);
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  const hours = Math.floor(minutes / 60);
  return hours ? `${hours}:${String(minutes % 60).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const written = (spans) => spans.map((span) => span.map((time) => clock(time, 2)).join("-")).join(", ");

// For drawing and playing only: the server reads the text itself, and refuses what it cannot.
export function parsed(text, duration) {
  const seconds = (part) => part.split(":").reduce((sum, each) => 60 * sum + Number(each), 0);
  const spans = text.split(/[,;]/).map((range) => range.split(/[-–]/)).filter((ends) => ends.length === 2)
    .map(([start, end]) => [seconds(start), Math.min(duration, end.trim() ? seconds(end) : duration)]);
  return merged(spans.filter(([start, end]) => start < end));
}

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
  const gaps = merged(others);
  return spans.flatMap(([start, end]) => {
    const inside = gaps.filter(([from, to]) => from < end && to > start);
    const edges = [start, ...inside.flat(), end];
    return edges.flatMap((edge, at) => (at % 2 === 0 && edges[at + 1] - edge > 0.02 ? [[edge, edges[at + 1]]] : []));
  });
}
