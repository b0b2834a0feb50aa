// The page that finds who recurs in a folder of calls. Each group can be heard, corrected and enrolled.

import {
  button,
  counted,
  field,
  folded,
  input,
  mainButton,
  panel,
  problem,
  row,
  select,
  soft,
  table,
  tickBox,
} from "../core/controls.js";
import { h } from "../core/dom.js";
import { state } from "../core/store.js";
import { copyIn } from "../core/uploads.js";
import { enrol, enrolmentsView } from "../parts/enrolments.js";
import {
  galleryExists,
  galleryField,
  galleryPath,
  newGalleryChoice,
} from "../parts/gallery_field.js";
import { groupOf, move, newCorrections, ownGroup, peopleOf } from "../parts/groups.js";
import { hear, hearingBar, isSounding } from "../parts/hearing.js";
import { nameOf, pathField } from "../parts/picker.js";
import { blocks, downloadWhenDone, fileLinks, resultPanel } from "../parts/report.js";
import { attempt, newRun, resultOf, runStatus, start } from "../parts/run.js";
import { newRecording, partOf } from "../parts/selection.js";
import { parsed, written } from "../parts/times.js";
import { addQuestioned } from "./case.js";

const FILES = {
  pdf: "Report (PDF)",
  html: "Report (HTML)",
  table: "Table of voices",
  turns: "Turns (RTTM)",
};
const SHOWN_AT_FIRST = 20;

// A result's corrections lie on its ticket, so that they go with it.
const page = (state.link ??= {
  folder: "",
  gallery: newGalleryChoice(),
  naming: false,
  natural: false,
  run: newRun(),
  listing: newRun(),
});
const shown = { people: SHOWN_AT_FIRST, singles: SHOWN_AT_FIRST, doubtful: SHOWN_AT_FIRST };
let notice = null; // what the last press came to, for the person with this `key`

function order() {
  if (!page.folder) throw new Error("Choose the Folder of calls first.");
  return {
    task: "link",
    folder: page.folder,
    natural: page.natural,
    gallery: page.naming ? galleryPath(page.gallery) : "",
  };
}

function link() {
  const { moved = {}, names = {} } = resultOf(page.run, order)?.ticket.corrections ?? {};
  const hasWork = Object.keys({ ...moved, ...names }).length > 0;
  if (
    !hasWork ||
    confirm("A new result will replace this one, with your corrections and names. Go on?")
  )
    start(page.run, order);
}

// The first items of a list, and a button for more.
const firstOf = (items, list) => items.slice(0, shown[list]);
const moreButton = (items, list) =>
  items.length > shown[list] &&
  row(
    button(`Show more (${(items.length - shown[list]).toLocaleString("en")} left)`, () => {
      shown[list] *= 2;
    }),
  );

function voiceRow(pile, person, place) {
  const { job, corrections, inView } = pile,
    voice = job.voices[place];
  const alone = person.members.length > 1 ? ownGroup(job, place) : person.key;
  const listed = inView.map((each) => [each.key, each.title]);
  const choices = listed.some(([key]) => key === alone)
    ? listed
    : [[alone, "On its own"], ...listed];
  return h(
    "tr",
    { key: place, "aria-current": isSounding(voice) ? "true" : null },
    h(
      "td",
      {},
      button("Play", () => hear([voice]), { "aria-label": `Play ${voice.label}` }),
    ),
    h(
      "td",
      {},
      h("bdi", {}, voice.label),
      " ",
      place in corrections.moved && h("span", { className: "badge" }, "Moved by you"),
    ),
    h("td", {}, `${voice.speech_s.toFixed(0)} s`),
    h(
      "td",
      {},
      select(choices, person.key, (group) => move(job, corrections, [place], group), {
        "aria-label": `Person of ${voice.label}`,
      }),
    ),
  );
}

const voiceTable = (rows) =>
  h(
    "div",
    { className: "scrolling" },
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          ["", "Voice", "Speech", "Person"].map((text) => h("th", { scope: "col" }, text)),
        ),
      ),
      h("tbody", {}, rows),
    ),
  );

function enrolPerson(person, voices) {
  const { order: enrolment, obstacle } = attempt(() => {
    if (!person.name.trim()) throw new Error("Write a Name first.");
    return {
      page: "link",
      about: person.key,
      gallery: galleryPath(page.gallery),
      name: person.name.trim(),
      sources: voices.map(({ source }) => source),
    };
  });
  notice = { key: person.key, obstacle };
  if (enrolment) enrol(enrolment);
}

function addToCase(person, voices) {
  addQuestioned(
    voices.map(({ source: { audio, track = null, channel = null, times = "" } }) => {
      const recording = { ...newRecording(copyIn(audio, nameOf(audio)), false), track, channel };
      partOf(recording).times = written(parsed(times));
      return recording;
    }),
  );
  notice = { key: person.key, added: voices.length };
}

function personView(pile, person) {
  const voices = person.members.map((place) => pile.job.voices[place]),
    own = notice?.key === person.key && notice;
  const rename = ({ target }) => {
    pile.corrections.names[person.key] = target.value;
  };
  return h(
    "section",
    { key: person.key, className: "person", "aria-label": person.key },
    h(
      "div",
      { className: "row middle title" },
      h("h3", {}, h("bdi", {}, person.title)),
      h(
        "span",
        { className: "soft grow" },
        person.title !== person.key && `${person.key} · `,
        counted(voices.length, "voice"),
        person.found?.weakest && ` · weakest link LR ${person.found.weakest}`,
      ),
      person.found?.enrolled && h("span", { className: "badge good" }, "Named by the gallery"),
      !person.found && h("span", { className: "badge" }, "Corrected by you"),
      voices.length > 1 && button("Hear them in turn", () => hear(voices)),
    ),
    person.sharesCall &&
      problem(
        "Two of these voices are from one recording, where they were told apart. Listen to both.",
      ),
    voiceTable(person.members.map((place) => voiceRow(pile, person, place))),
    row(
      field("Name", input({ value: person.name, oninput: rename })),
      button("Enrol", () => enrolPerson(person, voices)),
      button("Add to the case", () => addToCase(person, voices)),
    ),
    problem(own?.obstacle),
    own?.added &&
      h(
        "p",
        { role: "status" },
        `${counted(own.added, "recording")} added as questioned, with this voice’s turns. `,
        h("a", { href: "#case" }, "Go to the case."),
      ),
    enrolmentsView("link", { about: person.key }),
  );
}

function doubtfulLinks({ job, corrections, people }) {
  const personOf = (voice) => people.find(({ key }) => key === groupOf(job, corrections, voice));
  const open = job.doubtful.filter(
    ({ first, second }) => groupOf(job, corrections, first) !== groupOf(job, corrections, second),
  );
  const cell = (voice) => [
    job.voices[voice].label,
    personOf(voice).isListed && h("small", { className: "notes" }, personOf(voice).title),
  ];
  const rows = firstOf(open, "doubtful").map(({ first, second, lr, reason }) => {
    const [larger, smaller] = [personOf(first), personOf(second)].sort(
      (a, b) => b.members.length - a.members.length,
    );
    return [
      cell(first),
      cell(second),
      lr,
      reason,
      h(
        "div",
        { className: "row unbroken" },
        button("Hear both", () => hear([job.voices[first], job.voices[second]])),
        button("Join", () => move(job, corrections, smaller.members, larger.key)),
      ),
    ];
  });
  return (
    open.length > 0 && [
      h("h3", {}, "Doubtful links"),
      soft(
        "These voices sound alike, but were not grouped. Join makes one person of both, with their groups.",
      ),
      table(["Voice", "Voice", "LR", "Why not", ""], rows),
      moreButton(open, "doubtful"),
    ]
  );
}

function pileView(result) {
  const { job, ticket } = result,
    corrections = (ticket.corrections ??= newCorrections());
  const people = peopleOf(job, corrections);
  const listed = people.filter((each) => each.isListed),
    singles = people.filter((each) => !each.isListed);
  const inView = firstOf(listed, "people"),
    pile = { job, corrections, people, inView };
  const leftOut = [
    ...job.refused,
    ...job.voices
      .filter((voice) => voice.left_out)
      .map(({ label, left_out: why }) => `${label}: ${why}`),
  ];
  const listing = () => ({
    task: "corrected",
    members: people.flatMap(({ title, members }) =>
      members.map((place) => ({ speaker: title, source: job.voices[place].source })),
    ),
  });
  return resultPanel(
    "Voices that recur",
    result,
    "Link again.",
    h("p", {}, job.notes[0]),
    row(
      fileLinks(job, FILES),
      button("Manifest with your corrections", () => start(page.listing, listing)),
    ),
    h(
      "small",
      {},
      "The report, the table and the picture show what the machine found, without your corrections.",
    ),
    (page.listing.latest || page.listing.earlier) && [
      runStatus(page.listing, listing, "Writing"),
      downloadWhenDone(page.listing, listing, "files/table"),
    ],
    h("div", { className: "network" }, blocks(job.figures)),
    !listed.length && h("p", {}, `No voice was found to recur among these ${job.voices.length}.`),
    inView.map((person) => personView(pile, person)),
    moreButton(listed, "people"),
    doubtfulLinks(pile),
    singles.length > 0 &&
      folded(
        `${counted(singles.length, "voice")} heard only once`,
        h(
          "div",
          { className: "person" },
          voiceTable(
            firstOf(singles, "singles").map((person) => voiceRow(pile, person, person.members[0])),
          ),
          moreButton(singles, "singles"),
        ),
      ),
    leftOut.length > 0 &&
      folded(
        `${leftOut.length} left out`,
        h(
          "ul",
          {},
          leftOut.map((text) => h("li", {}, text)),
        ),
      ),
    job.notes.length > 1 &&
      folded(
        "Notes",
        h(
          "ul",
          {},
          job.notes.slice(1).map((text) => h("li", {}, text)),
        ),
      ),
  );
}

export function linkPage() {
  const result = resultOf(page.run, order);
  return [
    h("h1", {}, "Link a pile of calls"),
    soft(
      "Find each call’s voices, and group those that are one person. The recordings are read where they lie, and are not changed.",
    ),
    panel(
      "Calls",
      pathField("Folder of calls", page, "folder", { kind: "folder" }),
      folded(
        "More settings",
        tickBox(
          ["Overrule on record: all of them are natural speech ", h("small", {}, "(synthetic)")],
          page,
          "natural",
        ),
      ),
    ),
    panel(
      "Gallery",
      soft("You need one only to name people whom it knows, or to enrol a group."),
      galleryField(page.gallery, ({ isNew }) => {
        page.naming = !isNew && !result;
      }),
      galleryExists(page.gallery) && tickBox("Name the groups that it knows", page, "naming"),
    ),
    row(mainButton("Link", link)),
    runStatus(page.run, order, "Starting"),
    result && pileView(result),
    hearingBar(),
  ];
}
