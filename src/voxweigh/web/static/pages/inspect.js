// The page that shows a recording's conditions, F0, formants and spectral pattern.

import {
  field,
  fields,
  folded,
  mainButton,
  numberBox,
  panel,
  row,
  soft,
} from "../core/controls.js";
import { h } from "../core/dom.js";
import { state } from "../core/store.js";
import { reportPanel } from "../parts/report.js";
import { newRun, resultOf, runStatus, start } from "../parts/run.js";
import { newTray, sourcesOf, trayView } from "../parts/tray.js";

const TITLE = "Recordings of one speaker";
const page = (state.inspect ??= {
  tray: newTray(),
  floorHz: null,
  ceilingHz: null,
  formantCeilingHz: null,
  run: newRun(),
});

function order() {
  const { floorHz, ceilingHz, formantCeilingHz } = page;
  if ((floorHz === null) !== (ceilingHz === null))
    throw new Error("Give both the F0 floor and the F0 ceiling, or neither.");
  const pitchRange = floorHz === null ? null : [floorHz, ceilingHz];
  return {
    task: "inspect",
    recordings: sourcesOf(page.tray, TITLE),
    pitch_range: pitchRange,
    formant_ceiling: formantCeilingHz,
  };
}

export const inspectPage = () => [
  h("h1", {}, "Inspect a recording"),
  soft(
    "Its conditions, F0, formants and spectral pattern. Choose stretches that hold one speaker. Several recordings are shown as a series, in the order added.",
  ),
  panel(
    TITLE,
    trayView(TITLE, page.tray, { several: true }),
    folded(
      "Settings of the measurements",
      fields(
        field(
          "F0 floor",
          numberBox(page, "floorHz"),
          "In Hz. By default it is found from the speaker",
        ),
        field("F0 ceiling", numberBox(page, "ceilingHz"), "In Hz"),
        field(
          "Formant ceiling",
          numberBox(page, "formantCeilingHz"),
          "In Hz. By default it follows the recording’s band",
        ),
      ),
    ),
  ),
  row(mainButton("Measure", () => start(page.run, order))),
  runStatus(page.run, order, "Measuring"),
  reportPanel("Measurements", resultOf(page.run, order), "Measure again.", page.tray.recordings),
];
