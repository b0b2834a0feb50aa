// The page for a whole case: many questioned recordings against several named speakers.

import {
  button,
  field,
  mainButton,
  panel,
  problem,
  quietButton,
  row,
  select,
  selectBox,
  soft,
  textBox,
} from "../core/controls.js";
import { h } from "../core/dom.js";
import { call } from "../core/requests.js";
import { hold, state } from "../core/store.js";
import { caseFrom, newCase, newSpeaker, savedForm } from "../parts/case_model.js";
import { methodOrder, methodPanel, wordsPanel } from "../parts/method.js";
import { pathView, pick } from "../parts/picker.js";
import { stop } from "../parts/player.js";
import { reportPanel } from "../parts/report.js";
import { attempt, progress, resultOf, runStatus, start } from "../parts/run.js";
import { OVERRULES } from "../parts/selection.js";
import { sourcesOf, trayView } from "../parts/tray.js";

const QUESTIONED = "Questioned recordings",
  POOLS = ["A", "B", "C", "D", "E", "F"].map((letter) => `Voice ${letter}`);
const page = (state.case ??= newCase());
let busy = "",
  failure = "";

const titleOf = (speaker) => speaker.name.trim() || `Speaker ${page.speakers.indexOf(speaker) + 1}`;
const allRecordings = () =>
  [page.questioned, ...page.speakers.map(({ tray }) => tray)].flatMap((tray) => tray.recordings);

export const addQuestioned = (recordings) => page.questioned.recordings.push(...recordings);

function knownRows() {
  if (!page.speakers.length) throw new Error("Add a known speaker first.");
  const names = page.speakers.map(({ name }) => name.trim().toLowerCase());
  return page.speakers.flatMap((speaker, at) => {
    if (!names[at]) throw new Error(`Write the Name of ${titleOf(speaker)} first.`);
    if (names.indexOf(names[at]) < at)
      throw new Error(`Two speakers are called ${titleOf(speaker)}. Change one Name.`);
    const rival = page.speakers.find(({ key }) => key === speaker.alternativeTo);
    return sourcesOf(speaker.tray, titleOf(speaker)).map((source) => ({
      source,
      speaker: titleOf(speaker),
      alternative_to: rival ? titleOf(rival) : "",
    }));
  });
}

function order() {
  const pools = page.questioned.recordings.map(({ pool }) => pool);
  const questioned = sourcesOf(page.questioned, QUESTIONED).map((source, at) => ({
    source,
    pool: pools[at],
  }));
  const lonely = pools.find((pool) => pool && pools.indexOf(pool) === pools.lastIndexOf(pool));
  if (lonely)
    throw new Error(
      `Only one recording is pooled as ${lonely}. Pool another with it, or set it to “Not pooled”.`,
    );
  return {
    task: "whole_case",
    questioned,
    known: knownRows(),
    ...methodOrder(page.method, page.words),
  };
}

// All that saving writes. A folder is up to date while this stays the same.
function content() {
  const result = resultOf(page.run, order);
  return {
    case: savedForm(page),
    result: result?.job.id,
    outdated: Boolean(result) && result.ticket.order !== attempt(order).text,
  };
}

const isSaved = () => JSON.stringify(content()) === page.savedContent;
const hasUnsavedWork = () => allRecordings().length > 0 && !isSaved();
const mayDiscard = () =>
  !hasUnsavedWork() || confirm("This case has changes that are not saved. Discard them?");

async function whileBusy(doing, work) {
  [busy, failure] = [doing, ""];
  await work().catch((error) => {
    failure = error.message;
  });
  busy = "";
}

const saveIn = (folder) =>
  whileBusy("Saving", async () => {
    const now = content(),
      replacing = folder === page.folder ? page.saved : null;
    const { saved } = await call("cases/save", { folder, replacing, ...now });
    Object.assign(page, { folder, saved, savedContent: JSON.stringify(now) });
  });

async function saveAs() {
  const suggestion = page.words.identifier.trim().replace(/[/\\:*?"<>|]/g, "-") || "case";
  const folder = await pick({ title: "Save the case in a new folder", kind: "new", suggestion });
  if (folder) await saveIn(folder);
}

async function open() {
  const folder = mayDiscard() && (await pick({ title: "Open a saved case", kind: "folder" }));
  if (!folder) return;
  await whileBusy("Opening", async () => {
    const opened = await call("cases/open", { folder });
    stop();
    Object.assign(page, caseFrom(opened.case), { folder, saved: opened.saved });
    const { id, outdated } = opened.result ?? {};
    if (id) {
      hold(id);
      page.run.latest = { id, order: outdated ? "" : (attempt(order).text ?? ""), reopened: true };
    }
    page.savedContent = JSON.stringify({
      case: savedForm(page),
      result: id,
      outdated: Boolean(id) && !page.run.latest.order,
    });
    failure = opened.problem;
  });
}

function startAfresh() {
  if (!mayDiscard()) return;
  stop();
  Object.assign(page, newCase());
}

function folderBar() {
  const disabled = Boolean(busy);
  return h(
    "div",
    { className: "bar" },
    h(
      "div",
      { className: "row middle" },
      button("Save", () => (page.folder ? saveIn(page.folder) : saveAs()), { disabled }),
      button("Save as…", saveAs, { disabled }),
      button("Open…", open, { disabled }),
      button("New case", startAfresh, { disabled }),
      page.folder && pathView(page.folder),
      busy && progress({}, busy),
      !busy &&
        allRecordings().length > 0 &&
        h(
          "span",
          { role: "status", className: isSaved() ? "badge good" : "badge warning" },
          isSaved() ? "Saved" : "Not saved",
        ),
    ),
    problem(failure),
  );
}

function poolChoice(recording) {
  if (page.questioned.recordings.length < 2 && !recording.pool) return null;
  const pools = [...new Set([...POOLS, recording.pool])].filter(Boolean);
  return h(
    "span",
    { className: "pool" },
    select(
      [["", "Not pooled"], ...pools.map((pool) => [pool, `Pooled as ${pool}`])],
      recording.pool,
      (pool) => {
        recording.pool = pool;
      },
      { "aria-label": `Pool of ${recording.audio.name}` },
    ),
  );
}

function speakerView(speaker) {
  const others = page.speakers.filter((each) => each !== speaker),
    title = `Known speaker ${page.speakers.indexOf(speaker) + 1}`;
  const remove = () => {
    if (
      speaker.tray.recordings.length &&
      !confirm(`Remove ${titleOf(speaker)} and their recordings from the case?`)
    )
      return;
    stop();
    page.speakers = others;
    for (const each of others) if (each.alternativeTo === speaker.key) each.alternativeTo = null;
  };
  return h(
    "section",
    { key: speaker.key, className: "speaker", "aria-label": title },
    row(
      field("Name", textBox(speaker, "name")),
      others.length > 0 &&
        field(
          "The named alternative to",
          selectBox(speaker, "alternativeTo", [
            [null, "Nobody"],
            ...others.map((each) => [each.key, titleOf(each)]),
          ]),
        ),
      h("span", { className: "grow" }),
      quietButton("Remove this speaker", remove),
    ),
    trayView(title, speaker.tray, { several: true, overruling: Object.keys(OVERRULES) }),
  );
}

export const casePage = () => [
  h("h1", {}, "A whole case"),
  soft(
    "Every questioned recording is compared with every known speaker, in one report. Open a recording by its name to hear it and to choose its stretches.",
  ),
  folderBar(),
  panel(
    QUESTIONED,
    trayView(QUESTIONED, page.questioned, {
      several: true,
      overruling: ["synthetic"],
      extra: poolChoice,
    }),
    page.questioned.recordings.length > 1 &&
      h(
        "small",
        {},
        "Pool the recordings that you declare to be one voice. They then get one likelihood ratio together, beside their own.",
      ),
  ),
  panel(
    "Known speakers",
    page.speakers.map(speakerView),
    row(button("Add a speaker", () => page.speakers.push(newSpeaker()))),
  ),
  methodPanel(page.method, "case"),
  wordsPanel(page.words),
  row(mainButton("Compare all", () => start(page.run, order))),
  runStatus(page.run, order, "Starting"),
  reportPanel("Results", resultOf(page.run, order), "Compare all again.", allRecordings()),
];

addEventListener("beforeunload", (event) => {
  if (hasUnsavedWork()) event.preventDefault();
});
