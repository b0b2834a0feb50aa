// The page that shows a recording's conditions, F0, formants and spectral pattern.

import { mainButton, panel, row, soft } from "../core/controls.js";
import { h } from "../core/dom.js";
import { state } from "../core/store.js";
import { reportPanel } from "../parts/report.js";
import { newRun, resultOf, runStatus, start } from "../parts/run.js";
import { newTray, sourcesOf, trayView } from "../parts/tray.js";

const TITLE = "Recordings of one speaker";
const page = (state.inspect ??= { tray: newTray(), run: newRun() });

const order = () => ({ task: "inspect", recordings: sourcesOf(page.tray, TITLE) });

export const inspectPage = () => [
  h("h1", {}, "Inspect a recording"),
  soft("Its conditions, F0, formants and spectral pattern. Choose stretches that hold one speaker. Several recordings are shown as a series, in the order added."),
  panel(TITLE, trayView(TITLE, page.tray, { several: true })),
  row(mainButton("Measure", () => start(page.run, order))),
  runStatus(page.run, order, "Measuring"),
  reportPanel("Measurements", resultOf(page.run, order), "Measure again.", page.tray.recordings),
];
