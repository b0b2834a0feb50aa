// The page that weighs a questioned recording against a known speaker.

import { mainButton, panel, row, soft } from "../core/controls.js";
import { h } from "../core/dom.js";
import { state } from "../core/store.js";
import { methodOrder, methodPanel, newMethod, newWords, wordsPanel } from "../parts/method.js";
import { reportPanel } from "../parts/report.js";
import { newRun, resultOf, runStatus, start } from "../parts/run.js";
import { OVERRULES } from "../parts/selection.js";
import { newTray, sourcesOf, trayView } from "../parts/tray.js";
import { MARKING_HELP } from "../parts/viewer.js";

const QUESTIONED = "Questioned recording",
  KNOWN = "Known speaker";
const page = (state.compare ??= {
  questioned: newTray(),
  known: newTray(),
  method: newMethod(),
  words: newWords(),
  run: newRun(),
});

const order = () => ({
  task: "compare",
  questioned: sourcesOf(page.questioned, QUESTIONED)[0],
  known: sourcesOf(page.known, KNOWN),
  ...methodOrder(page.method, page.words),
});

export const comparePage = () => [
  h("h1", {}, "Compare voices"),
  soft(`One questioned recording against one known speaker. ${MARKING_HELP}`),
  panel(QUESTIONED, trayView(QUESTIONED, page.questioned, { overruling: ["synthetic"] })),
  panel(KNOWN, trayView(KNOWN, page.known, { several: true, overruling: Object.keys(OVERRULES) })),
  methodPanel(page.method, "compare"),
  wordsPanel(page.words),
  row(mainButton("Compare", () => start(page.run, order))),
  runStatus(page.run, order, "Starting"),
  reportPanel("Result", resultOf(page.run, order), "Compare again.", [
    ...page.questioned.recordings,
    ...page.known.recordings,
  ]),
];
