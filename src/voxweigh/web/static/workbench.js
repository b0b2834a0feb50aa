// The workbench's frame. Pages keep their state while another is shown.

import { comparePage } from "./compare.js";
import { el, fill } from "./dom.js";
import { inspectPage } from "./inspect.js";
import { settings } from "./jobs.js";
import { startKeeping } from "./kept.js";
import { stop } from "./player.js";
import { practicePage } from "./practice.js";
import { voicesPage } from "./voices.js";

const pages = [
  ["compare", "Compare", comparePage],
  ["voices", "Enrol and identify", voicesPage],
  ["inspect", "Inspect", inspectPage],
  ["practice", "Practise imitation", practicePage],
].map(([name, title, build]) => ({
  hash: `#${name}`,
  title,
  tab: el("a", { href: `#${name}` }, title),
  node: el("div", {}, build()),
}));

function show() {
  const current = pages.find(({ hash }) => hash === location.hash) ?? pages[0];
  for (const page of pages) {
    page.node.hidden = page !== current;
    page.tab.ariaCurrent = page === current ? "page" : null;
  }
  document.title = `${current.title} · voxweigh`;
  stop();
}

fill(document.querySelector("nav"), pages.map(({ tab }) => tab));
fill(document.querySelector("main"), pages.map(({ node }) => node));
fill(document.querySelector("footer"),
  `Everything stays on this computer. Files of up to ${settings.max_upload_mb.toLocaleString("en")} MB are accepted. Uploads and results are deleted when the server stops, so save what you need.`);
// A file dropped beside a tray would otherwise replace the page, and all the work on it.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
addEventListener("hashchange", show);
startKeeping();
show();
