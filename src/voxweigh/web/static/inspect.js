// The page that shows one recording's conditions, F0, formants and spectral pattern.

import { button, el } from "./dom.js";
import { Runner } from "./jobs.js";
import { Tray } from "./tray.js";
import { resultPanel, showReport } from "./report.js";

export function inspectPage() {
  const runner = new Runner(), result = resultPanel();
  const changed = () => { runner.cancel(); result.hidden = true; };
  const tray = new Tray("Recordings of one speaker", { several: true, changed });

  async function measure() {
    result.hidden = true;
    const job = await runner.run(() => ({ task: "inspect", sources: tray.sources }), "Measuring");
    if (job) showReport(result, "Measurements", job);
  }

  return [
    el("h1", {}, "Inspect a recording"),
    el("p", { className: "soft" }, "Its conditions, F0, formants and spectral pattern. Choose stretches that hold one speaker. Several recordings are shown as a series, in the order added."),
    tray.node,
    el("div", { className: "row" }, button("Measure", measure, { className: "main" })),
    runner.node,
    result,
  ];
}
