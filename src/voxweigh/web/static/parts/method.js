// What a likelihood ratio rests on, and the examiner's words. Compare and Case each have their own.

import {
  field,
  fields,
  folded,
  listTick,
  panel,
  selectBox,
  soft,
  textArea,
  textBox,
  tickBox,
} from "../core/controls.js";
import { h } from "../core/dom.js";
import { settings } from "../core/store.js";
import { isInstalled } from "./catalogue.js";
import { pathField } from "./picker.js";

const BASES = {
  built_in: [
    "Built-in population",
    "General speech. For a first look, and bounded at 1,000 either way.",
  ],
  cohort: [
    "A cohort",
    "Ten or more unlabelled recordings of other people, such as further calls from the same system.",
  ],
  population: [
    "Your population",
    "Twenty or more labelled speakers like the case’s, recorded on several days.",
  ],
};
const PROFILES = [
  ["", "The best that is installed"],
  ["neural", "neural"],
  ["classic", "classic"],
  ["file", "From a file"],
];

const offeredBasis = () => ["population", "cohort"].find((basis) => settings[basis]) ?? "built_in";

export const newMethod = () => ({
  basis: offeredBasis(),
  cohort: settings.cohort,
  population: settings.population,
  filters: "",
  description: "",
  as_recorded: false,
  profile: "",
  profile_file: "",
  systems: [],
  screen: "",
});

export const newWords = () => ({
  settings: "",
  identifier: "",
  examiner: "",
  checked_by: "",
  same: "",
  different: "",
  instructions: "",
  continuity: "",
  listening: "",
});

function needed(path, label) {
  if (!path) throw new Error(`Choose the ${label} first.`);
  return path;
}

// The parts of an order that these models stand for. Throws the reason where they are incomplete.
export function methodOrder(method, words) {
  const profile =
    method.profile === "file" ? needed(method.profile_file, "Profile file") : method.profile;
  const order = {
    method: {
      profile,
      systems: settings.systems.filter((name) => method.systems.includes(name)),
      screen: method.screen,
    },
    case: Object.fromEntries(Object.entries(words).map(([name, text]) => [name, text.trim()])),
  };
  const people = {
    where: method.filters
      .split(";")
      .map((each) => each.trim())
      .filter(Boolean),
    description: method.description.trim(),
    as_recorded: method.as_recorded,
  };
  if (method.basis === "cohort")
    order.cohort = { path: needed(method.cohort, "Cohort"), ...people };
  if (method.basis === "population")
    order.population = { path: needed(method.population, "Population"), ...people };
  return order;
}

export const cohortField = (model, unset) =>
  pathField("Cohort", model, "cohort", {
    kind: "either",
    unset,
    hint: "A folder of other people’s recordings like the case’s, or a table with path",
  });

const basisCard =
  (method, group) =>
  ([basis, [title, text]]) =>
    h(
      "label",
      { className: "card" },
      h("input", {
        type: "radio",
        name: group,
        checked: method.basis === basis,
        onchange: () => {
          method.basis = basis;
        },
      }),
      h("strong", {}, title),
      h("small", {}, text),
    );

// `group` is a name for its radio buttons that no other page uses.
export const methodPanel = (method, group) =>
  panel(
    "What the likelihood ratio rests on",
    h(
      "div",
      { className: "cards", role: "radiogroup", "aria-label": "Basis" },
      Object.entries(BASES).map(basisCard(method, group)),
    ),
    method.basis === "cohort" && cohortField(method),
    method.basis === "population" &&
      pathField("Population", method, "population", {
        kind: "either",
        hint: "A table with path and speaker, or a folder with a folder for each speaker",
      }),
    method.basis !== "built_in" && [
      fields(
        field(
          "Filters",
          textBox(method, "filters"),
          "On a table’s columns, such as sex=m; accent=north",
        ),
        field(
          "Who these people are",
          textBox(method, "description"),
          "In your words, for the report",
        ),
      ),
      tickBox("These recordings already match the case", method, "as_recorded"),
    ],
    !isInstalled("neural") &&
      soft(
        "The neural model is much stronger, and is not installed. ",
        h("a", { href: "#models" }, "Install it under Models."),
      ),
    folded(
      "Profile and systems",
      fields(
        field("Profile", selectBox(method, "profile", PROFILES)),
        method.profile === "file" &&
          pathField("Profile file", method, "profile_file", { kind: "file" }),
        pathField("Screen for synthetic speech", method, "screen", {
          kind: "file",
          unset: "Built in",
        }),
      ),
      h(
        "fieldset",
        {},
        h("legend", {}, "Systems (with none ticked, the profile’s own choice)"),
        h(
          "div",
          { className: "row checks" },
          settings.systems.map((name) => listTick(name, method, "systems", name)),
        ),
      ),
    ),
  );

export const wordsPanel = (words) =>
  panel(
    "For the report",
    fields(
      field("Case", textBox(words, "identifier")),
      field("Examiner", textBox(words, "examiner")),
      field("Checked by", textBox(words, "checked_by")),
    ),
    folded(
      "Propositions, your own findings and the letterhead",
      fields(
        field("Same-speaker proposition", textBox(words, "same"), "Such as: the caller is Mr A"),
        field(
          "Different-speaker proposition",
          textBox(words, "different"),
          "It is printed beside the one that was tested",
        ),
      ),
      fields(
        field("Instructions received", textArea(words, "instructions")),
        field("Continuity of the exhibits", textArea(words, "continuity")),
        field("What you heard", textArea(words, "listening")),
      ),
      pathField("Laboratory’s settings", words, "settings", {
        kind: "file",
        hint: "A TOML file with the letterhead, qualifications, declaration and verbal scale",
      }),
    ),
  );
