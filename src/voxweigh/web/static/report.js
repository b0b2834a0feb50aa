// A report's blocks, as the server describes them, with links to its files.

import { el, fill } from "./dom.js";

const FILES = { pdf: "Report (PDF)", html: "Report (HTML)", case: "Case file" };

export const table = (header, rows) =>
  el("table", {},
    el("thead", {}, el("tr", {}, header.map((cell) => el("th", { scope: "col" }, cell)))),
    el("tbody", {}, rows.map((row) => el("tr", {}, row.map((cell) => el("td", {}, el("bdi", {}, cell)))))));

const BLOCKS = {
  Heading: ({ text, level }) => el(`h${level + 2}`, {}, text),
  Paragraph: ({ text }) => el("p", {}, text),
  Bullets: ({ items }) => el("ul", {}, items.map((item) => el("li", {}, item))),
  Facts: ({ rows }) => el("dl", {}, rows.map(([label, value]) => [el("dt", {}, label), el("dd", {}, el("bdi", {}, value))])),
  Table: ({ header, rows }) => table(header, rows),
  Figures: ({ figures }) => el("div", { className: "figures" }, figures.map(({ svg, caption }) =>
    el("figure", {}, el("img", { alt: caption, src: `data:image/svg+xml,${encodeURIComponent(svg)}` }),
      el("figcaption", { "aria-hidden": "true" }, caption)))),
  Outcome: ({ label, value, words, sentence }) => el("div", { className: "finding" },
    el("div", { className: "soft" }, label), el("strong", {}, value), el("span", {}, words), el("p", {}, sentence)),
};

export const blocks = (parts) => parts.map((part) => BLOCKS[part.kind]?.(part));

export const link = (text, href) => el("a", { className: "button", href, download: "" }, text);

export const resultPanel = () => el("section", { className: "panel result", hidden: true });

export function showResult(panel, title, ...parts) {
  const heading = el("h2", { tabIndex: -1 }, title);
  fill(panel, el("div", { className: "report" }, heading, parts)).hidden = false;
  heading.focus({ preventScroll: true });
  panel.scrollIntoView();
}

export function showReport(panel, title, job, ...more) {
  const links = Object.keys(FILES).filter((kind) => job.files[kind])
    .map((kind) => link(FILES[kind], `jobs/${job.id}/files/${kind}`));
  const saving = link("Save all, with the recordings", `jobs/${job.id}/archive`);
  showResult(panel, title, el("div", { className: "row" }, links, saving), more, blocks(job.blocks));
}
