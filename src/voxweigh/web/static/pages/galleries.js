// The page that enrols voices in a gallery, looks after it, and searches it.

import { field, fields, mainButton, panel, problem, row, soft, textBox } from "../core/controls.js";
import { h } from "../core/dom.js";
import { settings, state } from "../core/store.js";
import { enrol, enrolmentsView, galleryVersion } from "../parts/enrolments.js";
import {
  galleryExists,
  galleryField,
  galleryPath,
  newGalleryChoice,
} from "../parts/gallery_field.js";
import { cohortField } from "../parts/method.js";
import { stop } from "../parts/player.js";
import { reportPanel } from "../parts/report.js";
import { attempt, newRun, resultOf, runStatus, start } from "../parts/run.js";
import { newTray, sourcesOf, trayView } from "../parts/tray.js";
import { newVoiceList, voiceListView, voicesOf } from "../parts/voice_list.js";

const ENROL = "Enrol a voice",
  IDENTIFY = "Identify";
const page = (state.galleries ??= {
  gallery: newGalleryChoice(),
  list: newVoiceList(),
  name: "",
  samples: newTray(),
  obstacle: "",
  probes: newTray(),
  cohort: settings.cohort,
  run: newRun(),
});

function enrolment() {
  const gallery = galleryPath(page.gallery),
    sources = sourcesOf(page.samples, ENROL),
    name = page.name.trim();
  if (!name) throw new Error("Write the speaker’s Name first.");
  return { page: "galleries", gallery, name, sources, recordings: page.samples.recordings };
}

// The form is emptied at once, so that the next person can be entered while this one is enrolled.
function startEnrolment() {
  page.obstacle = attempt(enrolment).obstacle ?? "";
  if (page.obstacle) return;
  enrol(enrolment());
  stop();
  Object.assign(page, { name: "", samples: newTray() });
}

function putBack(name, recordings) {
  if (page.samples.recordings.length && page.name.trim() !== name) {
    alert("The form holds another person’s recordings. Enrol or remove those first.");
    return false;
  }
  page.name = name;
  page.samples.recordings.push(...recordings);
  return true;
}

// With the gallery's version in it, a search is outdated by any change to the gallery.
function search() {
  const gallery = galleryPath(page.gallery);
  return {
    task: "identify",
    gallery,
    version: galleryVersion(gallery),
    cohort: page.cohort,
    recordings: sourcesOf(page.probes, IDENTIFY),
  };
}

export function galleriesPage() {
  const { path } = page.gallery,
    exists = galleryExists(page.gallery);
  const voices = exists && voicesOf(path, page.list);
  const names =
    voices && voices.status !== "failed" && voices.count !== 0
      ? { path, version: galleryVersion(path) }
      : undefined;
  return [
    h("h1", {}, "Enrol and identify"),
    soft(
      "A gallery is one file of enrolled voices. It is written as you go, and stays when the server stops.",
    ),
    panel(
      "Gallery",
      galleryField(page.gallery, () => {
        page.list = newVoiceList();
      }),
      exists && voiceListView(path, page.list),
    ),
    panel(
      ENROL,
      trayView(ENROL, page.samples, { several: true, overruling: ["synthetic"] }),
      row(field("Name", textBox(page, "name")), mainButton("Enrol", startEnrolment)),
      page.obstacle === attempt(enrolment).obstacle && problem(page.obstacle),
      enrolmentsView("galleries", { putBack }),
    ),
    panel(
      IDENTIFY,
      trayView(IDENTIFY, page.probes, { several: true, overruling: ["synthetic"], gallery: names }),
      fields(cohortField(page, "None: the built-in population")),
      row(mainButton("Identify", () => start(page.run, search))),
      runStatus(page.run, search, "Searching"),
    ),
    reportPanel(
      "Candidates",
      resultOf(page.run, search),
      "Identify again.",
      page.probes.recordings,
    ),
  ];
}
