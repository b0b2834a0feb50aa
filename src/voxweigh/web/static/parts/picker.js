// Picking a file or a folder of this computer. A browser's own picker would tell the page no path.

import {
  button,
  counted,
  field,
  mainButton,
  problem,
  quietButton,
  textBox,
} from "../core/controls.js";
import { h, redraw } from "../core/dom.js";
import { call } from "../core/requests.js";
import { settings, state } from "../core/store.js";

let open = null;

export const nameOf = (path) => path.split(/[/\\]/).findLast(Boolean) ?? path;

// Gives the path, or null. `kind` is "file", "folder", "either", or "new" for a name that is not
// taken yet, which starts as the `suggestion`. It opens where `near` lies.
export function pick({ title, kind, near, suggestion = "" }) {
  return new Promise((resolve) => {
    open = {
      title,
      kind,
      resolve,
      name: suggestion,
      listing: null,
      typed: "",
      filter: "",
      error: "",
      turn: 0,
    };
    go(near || state.lastFolder || settings.places[0].path);
  });
}

async function go(path) {
  const picker = open,
    turn = ++picker.turn;
  let listing;
  try {
    listing = await call(`folders?path=${encodeURIComponent(path)}`);
  } catch (error) {
    picker.error = error.message;
  }
  if (listing && turn === picker.turn) Object.assign(picker, { listing, filter: "", error: "" });
  redraw();
  return listing;
}

function finish(path) {
  if (!open) return;
  const { resolve, listing } = open;
  open = null;
  if (path) state.lastFolder = listing.path;
  document.querySelector("dialog").close(); // which gives the focus back
  resolve(path);
}

const takesFiles = () => open.kind === "file" || open.kind === "either";

// A pasted path leads to its folder, or picks its file.
async function goToTyped(event) {
  event.preventDefault();
  const listing = await go(open.typed.trim().replace(/^"(.*)"$/, "$1"));
  if (!open || !listing) return;
  open.typed = "";
  if (listing.file && takesFiles()) finish(listing.file);
}

function create(event) {
  event.preventDefault();
  const { path, separator, entries } = open.listing,
    name = open.name.trim();
  if (!name || /[/\\]/.test(name)) open.error = "Write a name, without any slash.";
  else if (entries.some((each) => each.name.toLowerCase() === name.toLowerCase()))
    open.error = `${name} exists. Write another name.`;
  else finish(path.endsWith(separator) ? path + name : path + separator + name);
}

function entries({ entries: all, unlisted }) {
  const shown = all.filter(({ name }) => name.toLowerCase().includes(open.filter.toLowerCase()));
  return h(
    "ul",
    { className: "entries", "aria-label": "In this folder" },
    shown.map(({ name, path, is_folder: isFolder }) =>
      h(
        "li",
        { key: path },
        button(h("bdi", {}, name), () => (isFolder ? go(path) : finish(path)), {
          className: isFolder ? "folder" : "file",
          disabled: !isFolder && !takesFiles(),
        }),
      ),
    ),
    !shown.length &&
      h(
        "li",
        { className: "soft" },
        all.length ? "No name here holds that." : "This folder is empty.",
      ),
    unlisted > 0 &&
      h(
        "li",
        { className: "soft" },
        `${counted(unlisted, "more is", "more are")} not listed. Paste a path to pick one.`,
      ),
  );
}

export function pickerDialog() {
  if (!open) return null;
  const { title, kind, listing } = open,
    place = ({ name, path }) => quietButton(h("bdi", {}, name), () => go(path));
  return h(
    "dialog",
    { "aria-label": title, appeared: (node) => node.showModal(), oncancel: () => finish(null) },
    h("h2", {}, title),
    h("div", { className: "row places" }, settings.places.map(place)),
    h("nav", { className: "trail", "aria-label": "This folder" }, listing?.trail.map(place)),
    listing && entries(listing),
    h(
      "div",
      { className: "row" },
      h("div", { className: "grow" }, field("Find in this folder", textBox(open, "filter"))),
      h(
        "form",
        { className: "grow", onsubmit: goToTyped },
        field("Or paste a path, and press Enter", textBox(open, "typed")),
      ),
    ),
    problem(open.error),
    h(
      "form",
      { className: "row end", onsubmit: create },
      kind === "new" && h("div", { className: "grow" }, field("Name", textBox(open, "name"))),
      button("Cancel", () => finish(null)),
      kind === "new" && mainButton("Use this name", create, { disabled: !listing }),
      (kind === "folder" || kind === "either") &&
        mainButton("Use this folder", () => finish(listing.path), { disabled: !listing }),
    ),
  );
}

export const pathView = (path) =>
  h(
    "bdi",
    { className: "path" },
    path.slice(0, path.lastIndexOf(nameOf(path))),
    h("strong", {}, nameOf(path)),
  );

// Shows the path `model[name]`, with buttons to pick and to clear it. `unset` stands for none.
export function pathField(label, model, name, { kind, hint, unset = "None chosen" }) {
  const choose = async () => {
    model[name] = (await pick({ title: label, kind, near: model[name] })) ?? model[name];
  };
  return h(
    "div",
    { className: "field", role: "group", "aria-label": label },
    h("span", {}, label),
    h(
      "div",
      { className: "picked" },
      button("Choose…", choose),
      model[name] ? pathView(model[name]) : h("span", { className: "soft" }, unset),
      model[name] &&
        quietButton("Clear", () => {
          model[name] = "";
        }),
    ),
    hint && h("small", {}, hint),
  );
}
