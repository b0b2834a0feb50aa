// The controls that all pages share. Each shows a property of a model, and writes to it.

import { h } from "./dom.js";

export const button = (text, onclick, properties = {}) =>
  h("button", { type: "button", onclick, ...properties }, text);

export const quietButton = (text, onclick, label) =>
  button(text, onclick, { className: "quiet", "aria-label": label });

export const mainButton = (text, onclick, properties) =>
  button(text, onclick, { className: "main", ...properties });

export const downloadLink = (text, href) =>
  h("a", { className: "button", href, download: "voxweigh" }, text);

export const row = (...children) => h("div", { className: "row" }, children);

export const fields = (...children) => h("div", { className: "fields" }, children);

export const soft = (...children) => h("p", { className: "soft" }, children);

export const problem = (message, ...more) =>
  message && h("div", { className: "problem", role: "alert" }, message, more);

export const panel = (title, ...children) =>
  h("section", { className: "panel", "aria-label": title }, h("h2", {}, title), children);

export const folded = (title, ...children) => h("details", {}, h("summary", {}, title), children);

export const field = (label, control, hint) =>
  h(
    "div",
    { className: "field" },
    h("label", {}, h("span", {}, label), control),
    hint && h("small", {}, hint),
  );

export const input = (properties) =>
  h("input", { type: "text", autocomplete: "off", spellcheck: false, ...properties });

export const textBox = (model, name, properties = {}) =>
  input({
    value: model[name],
    oninput: ({ target }) => {
      model[name] = target.value;
    },
    ...properties,
  });

// For a setting that starts work on the server: it is taken once the user has finished typing.
export const finishedTextBox = (model, name, properties = {}) =>
  input({
    value: model[name],
    onchange: ({ target }) => {
      model[name] = target.value;
    },
    ...properties,
  });

export const numberBox = (model, name, properties = {}) =>
  input({
    type: "number",
    value: String(model[name] ?? ""),
    onchange: ({ target }) => {
      model[name] = target.value ? Number(target.value) : null;
    },
    ...properties,
  });

export const textArea = (model, name) =>
  h("textarea", {
    rows: 3,
    value: model[name],
    oninput: ({ target }) => {
      model[name] = target.value;
    },
  });

// `choices` are pairs of a value and its text.
export function select(choices, chosen, choose, properties = {}) {
  const value = String(choices.findIndex(([each]) => each === chosen));
  const onchange = ({ target }) => choose(choices[target.selectedIndex][0]);
  return h(
    "select",
    { value, onchange, ...properties },
    choices.map(([, text], at) => h("option", { value: String(at) }, text)),
  );
}

export const selectBox = (model, name, choices) =>
  select(choices, model[name], (value) => {
    model[name] = value;
  });

export const tick = (label, checked, set) =>
  h(
    "label",
    { className: "tick" },
    h("input", { type: "checkbox", checked, onchange: ({ target }) => set(target.checked) }),
    label,
  );

export const tickBox = (label, model, name) =>
  tick(label, model[name], (on) => {
    model[name] = on;
  });

// Ticked while the list `model[name]` holds `value`.
export const listTick = (label, model, name, value) =>
  tick(label, model[name].includes(value), (on) => {
    model[name] = model[name].filter((each) => each !== value);
    if (on) model[name].push(value);
  });

// A button that opens the browser's own picker, and hands `take` the files.
export function fileButton(text, label, take, properties = {}) {
  const onchange = ({ target }) => {
    const files = [...target.files];
    target.value = "";
    if (files.length) return take(files);
  };
  return [
    button(text, ({ currentTarget }) => currentTarget.nextElementSibling.click()),
    h("input", { type: "file", hidden: true, "aria-label": label, onchange, ...properties }),
  ];
}

export const table = (header, rows, properties = {}) =>
  h(
    "div",
    { className: "scrolling", ...properties },
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          header.map((cell) => h("th", { scope: "col" }, cell)),
        ),
      ),
      h(
        "tbody",
        {},
        rows.map((cells) =>
          h(
            "tr",
            {},
            cells.map((cell) => h("td", {}, h("bdi", {}, cell))),
          ),
        ),
      ),
    ),
  );

export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
