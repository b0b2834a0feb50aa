// The page that enrols voices in a gallery, and searches it.

import { button, el, field, fill, input } from "./dom.js";
import { Runner, settings } from "./jobs.js";
import { keepControls } from "./kept.js";
import { Tray } from "./tray.js";
import { blocks, resultPanel, showResult, table } from "./report.js";

export function voicesPage() {
  const [listing, enrolling, searching] = [new Runner(), new Runner(), new Runner()];
  const result = resultPanel(), list = el("div"), outcome = el("div", { role: "status" });
  const outdate = () => { searching.cancel(); result.hidden = true; };
  let filled = false;
  const path = input({ value: settings.gallery, placeholder: "voices.gallery", onchange: () => { outdate(); refresh(); } });
  const name = input();
  const samples = new Tray("Enrol a voice", { several: true });
  const probes = new Tray("Identify", { several: true, changed: outdate, gallery: () => (filled ? path.value : "") });

  function order(task, more) {
    if (!path.value.trim()) throw new Error("Name a gallery file first.");
    return { task, gallery: path.value, ...more };
  }

  function showVoices(job) {
    filled = job?.count > 0;
    if (!job) return fill(list);
    const rows = job.voices.map((voice) => [voice.name, `${voice.recordings}`, `${voice.speech_s.toFixed(0)} s`,
      button("Remove", () => forget(voice.name), { className: "quiet", "aria-label": `Remove ${voice.name} from the gallery` })]);
    const count = `${job.count.toLocaleString("en")} ${job.count === 1 ? "voice" : "voices"} in ${job.gallery}`;
    fill(list, el("p", { className: "soft" }, count, job.count > rows.length && `. The first ${rows.length} are listed.`),
      filled && el("div", { className: "scrolling" }, table(["Name", "Recordings", "Speech", ""], rows)));
  }

  async function refresh() {
    showVoices(await listing.run(() => order("voices"), "Opening the gallery"));
  }

  async function forget(who) {
    if (!confirm(`Remove ${who} from the gallery for good?`)) return;
    outdate();
    const job = await listing.run(() => order("forget", { name: who }), "Removing");
    if (job) showVoices(job);
    path.focus();
  }

  async function enrol() {
    fill(outcome);
    outdate();
    const job = await enrolling.run(() => order("enrol", { name: name.value.trim(), sources: samples.sources }), "Enrolling");
    if (!job) return;
    showVoices(job);
    fill(outcome, job.files.map((file) => (file.refused
      ? el("p", { className: "problem" }, file.refused)
      : el("p", {}, `${file.path}: ${file.status === "already" ? "was already enrolled" : "enrolled"} as ${file.speaker}.`))),
      job.notes.map((note) => el("p", { className: "problem" }, note)));
    // Left in place, they would be enrolled under the next name too.
    if (!job.files.some((file) => file.refused)) { samples.clear(); name.value = ""; }
  }

  async function identify() {
    result.hidden = true;
    const job = await searching.run(() => order("identify", { sources: probes.sources }), "Searching");
    if (job) showResult(result, "Candidates", blocks(job.blocks));
  }

  samples.node.append(el("div", { className: "row" }, field("Name", name), button("Enrol", enrol, { className: "main" })), enrolling.node, outcome);
  probes.node.append(el("div", { className: "row" }, button("Identify", identify, { className: "main" })), searching.node);
  keepControls("gallery", [path, name]);
  if (path.value) refresh();
  return [
    el("h1", {}, "Enrol and identify"),
    el("section", { className: "panel" }, el("h2", {}, "Gallery"),
      field("Gallery file", path, "A path on this computer. It is made by the first enrolment, and is kept when the server stops."),
      listing.node, list),
    samples.node,
    probes.node,
    result,
  ];
}
