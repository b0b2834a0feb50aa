// The page that shows which pretrained models are installed, and installs them.

import { fileButton, mainButton, panel, problem, row, soft } from "../core/controls.js";
import { h } from "../core/dom.js";
import { isBusy, isDone, jobOf, submit } from "../core/jobs.js";
import { state } from "../core/store.js";
import { arrival, upload, uploadProblem } from "../core/uploads.js";
import { models, refreshModels } from "../parts/catalogue.js";
import { progress } from "../parts/run.js";

// `downloads` has a ticket for each model's name. `adding` is the ticket of the `file`.
const page = (state.models ??= { downloads: {}, file: null, adding: null });

async function install([content]) {
  const file = upload(content);
  Object.assign(page, { file, adding: null });
  await arrival(file);
  if (file.id && page.file === file)
    page.adding = submit({ task: "install", file: { audio: file.id } });
}

function jobStatus(ticket, label, cancel) {
  const job = ticket && jobOf(ticket);
  return [
    isBusy(job) && progress(job, label, cancel),
    problem(job?.error),
    isDone(job) &&
      h(
        "p",
        { key: job.id, role: "status", appeared: refreshModels },
        `The ${job.name} model is installed.`,
      ),
  ];
}

function modelView(model) {
  const ticket = page.downloads[model.name];
  const download = () => {
    page.downloads[model.name] = submit({ task: "download", name: model.name });
  };
  return h(
    "section",
    { key: model.name, className: "panel", "aria-label": model.name },
    h(
      "div",
      { className: "row middle title" },
      h("h2", {}, model.name),
      h(
        "span",
        { className: model.installed ? "badge good" : "badge warning" },
        model.installed ? "Installed" : "Not installed",
      ),
      h("span", { className: "grow" }),
      !model.installed &&
        mainButton(`Download ${Math.round(model.size_bytes / 1e6)} MB`, download, {
          disabled: Boolean(ticket) && isBusy(jobOf(ticket)),
        }),
    ),
    h("p", {}, `${model.purpose}.`),
    h(
      "dl",
      { className: "small" },
      h("dt", {}, "Made by"),
      h("dd", {}, model.credit),
      h("dt", {}, "Address"),
      h("dd", {}, model.url),
      h("dt", {}, "SHA-256"),
      h("dd", {}, model.sha256),
    ),
    jobStatus(ticket, "Downloading", () => {
      delete page.downloads[model.name];
    }),
  );
}

export const modelsPage = () => [
  h("h1", {}, "Models"),
  soft(
    "These networks come from their makers, and each is checked against its SHA-256. A download is the only thing on these pages that reaches the network.",
  ),
  models.filter((model) => model.sha256).map(modelView),
  panel(
    "On a computer without a network",
    soft("Fetch a model’s file from its address elsewhere, and bring it here."),
    row(fileButton("Install from a file", "Model file", install)),
    page.file && problem(uploadProblem(page.file)),
    jobStatus(page.adding, "Installing"),
  ),
];
