// A result: what may void it, links to its files, and its report's blocks as the server describes them.

import { downloadLink, problem, row, soft, table } from "../core/controls.js";
import { h } from "../core/dom.js";
import { alerts } from "./alerts.js";
import { resultOf } from "./run.js";

const FILES = { pdf: "Report (PDF)", html: "Report (HTML)", case: "Case file" };
const drawn = new WeakMap();

export const figure = ({ svg, caption }) =>
  h(
    "figure",
    {},
    h("img", { alt: caption, src: `data:image/svg+xml,${encodeURIComponent(svg)}` }),
    h("figcaption", { "aria-hidden": "true" }, caption),
  );

const BLOCKS = {
  Heading: ({ text, level }) => h(`h${level + 2}`, {}, text),
  Paragraph: ({ text }) => h("p", { className: "text" }, text),
  Bullets: ({ items }) =>
    h(
      "ul",
      {},
      items.map((item) => h("li", {}, item)),
    ),
  Facts: ({ rows }) =>
    h(
      "dl",
      {},
      rows.map(([label, value]) => [h("dt", {}, label), h("dd", {}, h("bdi", {}, value))]),
    ),
  Table: ({ header, rows }) => table(header, rows),
  Figures: ({ figures }) => h("div", { className: "figures" }, figures.map(figure)),
  Outcome: ({ label, value, words, sentence }) =>
    h(
      "div",
      { className: "finding" },
      h("div", { className: "soft" }, label),
      h("strong", {}, value),
      h("span", {}, words),
      h("p", {}, sentence),
    ),
};

// A report is long and never changes, so it is described only once.
export function blocks(parts) {
  if (!drawn.has(parts))
    drawn.set(
      parts,
      h(
        "div",
        { className: "blocks" },
        parts.map((part) => BLOCKS[part.kind]?.(part)),
      ),
    );
  return drawn.get(parts);
}

export const fileLinks = (job, labels = FILES) =>
  Object.entries(labels)
    .filter(([kind]) => job.files?.[kind])
    .map(([kind, text]) => downloadLink(text, `jobs/${job.id}/files/${kind}`));

// An unseen link that starts the download of a run's file as soon as the run has made it.
export function downloadWhenDone(run, makeOrder, path) {
  const result = resultOf(run, makeOrder);
  if (!result?.fresh || result.ticket !== run.latest) return null;
  return h("a", {
    key: result.job.id,
    hidden: true,
    href: `jobs/${result.job.id}/${path}`,
    download: "voxweigh",
    appeared: (link) => link.click(),
  });
}

// `result` is from `resultOf`. `again` is the advice for one that is outdated.
export function resultPanel(title, result, again, ...content) {
  const appeared = (node) => {
    if (!result.fresh || !node.offsetParent) return;
    node.querySelector("h2").focus({ preventScroll: true });
    node.scrollIntoView();
  };
  const className = result.outdated ? "panel result outdated" : "panel result";
  return h(
    "section",
    { key: result.job.id, className, "aria-label": title, appeared },
    h(
      "div",
      { className: "report" },
      h("h2", { tabIndex: -1 }, title),
      result.outdated && problem([h("strong", {}, "Outdated. "), `${result.outdated} ${again}`]),
      content,
    ),
  );
}

// `recordings` are the page's, which alerts may point to.
export function reportPanel(title, result, again, recordings = []) {
  if (!result) return null;
  const { job } = result;
  return resultPanel(
    title,
    result,
    again,
    job.files &&
      row(fileLinks(job), downloadLink("Save all, with the recordings", `jobs/${job.id}/archive`)),
    result.ticket.reopened &&
      soft("This result was saved with the case, and has not been computed again."),
    alerts(job, recordings),
    blocks(job.blocks),
  );
}
