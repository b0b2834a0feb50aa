// The workbench's frame. Every page is drawn all the time, so that its work goes on out of sight.

import { problem } from "./core/controls.js";
import { h, mount, redraw } from "./core/dom.js";
import { settings } from "./core/store.js";
import { casePage } from "./pages/case.js";
import { comparePage } from "./pages/compare.js";
import { galleriesPage } from "./pages/galleries.js";
import { inspectPage } from "./pages/inspect.js";
import { linkPage } from "./pages/link.js";
import { modelsPage } from "./pages/models.js";
import { practicePage } from "./pages/practice.js";
import { refreshModels } from "./parts/catalogue.js";
import { pickerDialog } from "./parts/picker.js";
import { playingProblem, stop } from "./parts/player.js";

const PAGES = [
  { hash: "#compare", title: "Compare", view: comparePage },
  { hash: "#case", title: "Case", view: casePage },
  { hash: "#link", title: "Link calls", view: linkPage },
  { hash: "#voices", title: "Enrol and identify", view: galleriesPage },
  { hash: "#inspect", title: "Inspect", view: inspectPage },
  { hash: "#practice", title: "Practise imitation", view: practicePage },
  { hash: "#models", title: "Models", view: modelsPage },
];

function workbench() {
  const current = PAGES.find(({ hash }) => hash === location.hash) ?? PAGES[0];
  document.title = `${current.title} · voxweigh`;
  return [
    h(
      "header",
      {},
      h(
        "div",
        {},
        h("strong", {}, "voxweigh"),
        h(
          "nav",
          { "aria-label": "Pages" },
          PAGES.map((page) =>
            h(
              "a",
              { href: page.hash, "aria-current": page === current ? "page" : null },
              page.title,
            ),
          ),
        ),
      ),
    ),
    h(
      "main",
      {},
      PAGES.map((page) =>
        h("div", { id: `page-${page.hash.slice(1)}`, hidden: page !== current }, page.view()),
      ),
    ),
    h(
      "footer",
      {},
      `Everything stays on this computer. Files of up to ${settings.max_upload_mb.toLocaleString("en")} MB are accepted. `,
      "Uploads and results are deleted when the server stops, so save what you need.",
    ),
    h("div", { className: "toast" }, problem(playingProblem())),
    pickerDialog(),
  ];
}

// A file dropped beside a tray would otherwise replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
addEventListener("hashchange", () => {
  stop();
  scrollTo(0, 0);
  if (location.hash === "#models") refreshModels();
  redraw();
});
mount(document.querySelector("#workbench"), workbench);
