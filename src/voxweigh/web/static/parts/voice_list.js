// The voices of a gallery: find, rename and remove them, and list and remove their recordings.

import {
  button,
  counted,
  field,
  finishedTextBox,
  problem,
  quietButton,
  row,
  soft,
  table,
  textBox,
} from "../core/controls.js";
import { h } from "../core/dom.js";
import { derived, isBusy, isDone, jobOf } from "../core/jobs.js";
import { changeGallery, changeOf, galleryVersion } from "./enrolments.js";
import { nameOf } from "./picker.js";
import { progress } from "./run.js";

// `opened` is the voice whose recordings show, and `change` the key of the last change.
export const newVoiceList = () => ({
  containing: "",
  page: 0,
  opened: null,
  newName: "",
  change: null,
});

function change(list, order) {
  list.change = changeGallery(order).key;
}

function recordingsOf(gallery, list) {
  const name = list.opened,
    job = derived({ task: "enrolled", gallery, name }, galleryVersion(gallery));
  const rename = (event) => {
    event.preventDefault();
    change(list, { task: "rename", gallery, name, new_name: list.newName });
  };
  const remove = ({ number, path }) => {
    if (confirm(`Remove ${nameOf(path)} from ${name} in ${nameOf(gallery)}, for good?`))
      change(list, { task: "remove", gallery, name, number });
  };
  const rows = job.recordings?.map((each) => [
    nameOf(each.path) || "An array",
    [
      each.settings.channel && `Channel ${each.settings.channel}. `,
      each.settings.times ? "Chosen stretches" : "All of it",
    ],
    `${each.speech_s.toFixed(0)} s`,
    each.added.slice(0, 10),
    quietButton("Remove", () => remove(each), `Remove ${nameOf(each.path)} from ${name}`),
  ]);
  return h(
    "div",
    { className: "inset", role: "group", "aria-label": `Recordings of ${name}` },
    h(
      "form",
      { className: "row", onsubmit: rename },
      field("New name", textBox(list, "newName")),
      button("Rename", rename),
    ),
    isBusy(job) && progress(job, "Reading"),
    problem(job.error),
    isDone(job) && table(["Recording", "Part", "Speech", "Added", ""], rows),
  );
}

function voiceRows(gallery, list, { name, recordings, speech_s: speechS }) {
  const isOpen = list.opened === name;
  const toggle = () => Object.assign(list, { opened: isOpen ? null : name, newName: name });
  const remove = () => {
    if (confirm(`Remove ${name} from ${nameOf(gallery)}, for good?`))
      change(list, { task: "remove", gallery, name });
  };
  return h(
    "tbody",
    { key: name },
    h(
      "tr",
      {},
      h(
        "td",
        {},
        button(h("bdi", {}, name), toggle, { className: "fold", "aria-expanded": isOpen }),
      ),
      h("td", {}, recordings),
      h("td", {}, `${speechS.toFixed(0)} s`),
      h(
        "td",
        { className: "end" },
        quietButton("Remove", remove, `Remove ${name} from the gallery`),
      ),
    ),
    isOpen && h("tr", {}, h("td", { colSpan: 4 }, recordingsOf(gallery, list))),
  );
}

export const voicesOf = (gallery, list) =>
  derived(
    { task: "voices", gallery, containing: list.containing, page: list.page },
    galleryVersion(gallery),
  );

export function voiceListView(gallery, list) {
  const job = voicesOf(gallery, list),
    changing = list.change && jobOf(changeOf(list.change).ticket);
  const search = finishedTextBox(list, "containing", {
    type: "search",
    onchange: ({ target }) => Object.assign(list, { containing: target.value, page: 0 }),
  });
  const header = ["Name", "Recordings", "Speech", ""].map((text) =>
    h("th", { scope: "col" }, text),
  );
  return [
    job.status !== "failed" &&
      h(
        "div",
        { className: "row" },
        h(
          "span",
          { className: "grow soft", role: "status" },
          isDone(job)
            ? `${counted(job.count, "voice")}, with the profile ${job.profile}`
            : "Reading the gallery…",
        ),
        field("Find a name", search),
      ),
    problem(job.error),
    isBusy(changing) && progress(changing, "Changing the gallery"),
    problem(changing?.error),
    isDone(job) &&
      job.voices.length > 0 &&
      h(
        "div",
        { className: "scrolling tall" },
        h(
          "table",
          {},
          h("thead", {}, h("tr", {}, header)),
          job.voices.map((voice) => voiceRows(gallery, list, voice)),
        ),
      ),
    isDone(job) && job.count > 0 && !job.voices.length && soft("No more names hold that."),
    (list.page > 0 || job.more) &&
      row(
        button(
          "Previous",
          () => {
            list.page -= 1;
          },
          { disabled: list.page === 0 },
        ),
        button(
          "Next",
          () => {
            list.page += 1;
          },
          { disabled: !job.more },
        ),
      ),
  ];
}
