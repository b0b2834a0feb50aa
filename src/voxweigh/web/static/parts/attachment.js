// A label file that goes with a recording.

import { fileButton, problem, quietButton } from "../core/controls.js";
import { h } from "../core/dom.js";
import { upload, uploadProblem } from "../core/uploads.js";

export const isLabelFile = (file) => /\.(rttm|textgrid|eaf|txt)$/i.test(file.name);

// The picker for `part[name]`. A file dropped on it is its own, and never the tray's.
export function attachmentField(label, part, name, hint) {
  const take = ([file]) => {
    if (file) part[name] = upload(file);
  };
  const ondrop = (event) => {
    event.preventDefault();
    event.stopPropagation();
    take(event.dataTransfer.files);
  };
  return h(
    "div",
    { className: "field", role: "group", "aria-label": `${label} file`, ondrop },
    h("span", {}, label),
    h("div", {}, fileButton(part[name] ? "Replace…" : "Choose…", label, take)),
    h("small", {}, hint),
  );
}

export function attachmentLine(label, part, name, more = "") {
  const file = part[name];
  return (
    file && [
      h(
        "div",
        { className: "row middle" },
        h("bdi", {}, `${label} from ${file.name}${more}`),
        quietButton(`Remove the ${label.toLowerCase()}`, () => {
          part[name] = null;
        }),
      ),
      problem(uploadProblem(file)),
    ]
  );
}
