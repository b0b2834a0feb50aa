// The page that weighs a questioned recording against a known speaker.

import { button, el, field, fill, input, problemBox } from "./dom.js";
import { Runner, settings } from "./jobs.js";
import { keep, keepControls } from "./kept.js";
import { Tray } from "./tray.js";
import { resultPanel, showReport } from "./report.js";

const values = (controls) => Object.fromEntries(Object.entries(controls).map(([name, { value }]) => [name, value.trim()]));
const check = (label, control) => el("label", {}, control, label);

export function comparePage() {
  const runner = new Runner(), result = resultPanel(), outdated = problemBox();
  // A number must never seem to belong to settings that did not produce it.
  const changed = () => fill(outdated, "The recordings or settings have changed since this result. Compare again.");
  const questioned = new Tray("Questioned recording", { changed });
  const known = new Tray("Known speaker", { several: true, changed });
  const systems = settings.systems.map((name) => input({ type: "checkbox", value: name }));
  const profile = input({ placeholder: settings.missing_weights ? "classic" : "neural" });
  const screen = input({ placeholder: "Built in" });
  const people = { manifest: input({ value: settings.population, placeholder: "Built in" }), description: input() };
  const filters = input(), asRecorded = input({ type: "checkbox" });
  const words = { identifier: input(), examiner: input(), same: input(), different: input() };

  const order = () => ({
    task: "compare",
    questioned: questioned.sources[0],
    known: known.sources,
    method: { ...values({ profile, screen }), systems: systems.filter((box) => box.checked).map((box) => box.value) },
    population: { ...values(people), where: filters.value.split(";").map((each) => each.trim()).filter(Boolean), as_recorded: asRecorded.checked },
    case: values(words),
  });

  function compare() {
    runner.cancel();
    result.hidden = true;
    fill(outdated);
    follow(order);
  }

  async function follow(order) {
    const job = await runner.run(order, "Starting");
    if (job) showReport(result, "Result", job, outdated, job.alerts.map((text) => fill(problemBox(), text)));
  }

  keepControls("method", [...systems, profile, screen, ...Object.values(people), filters, asRecorded, ...Object.values(words)]);
  const earlier = keep("comparison", () => ({ id: runner.id, outdated: outdated.textContent }));
  fill(outdated, earlier?.outdated);
  if (earlier?.id) follow(() => ({ id: earlier.id }));

  return [
    el("h1", {}, "Compare voices"),
    el("p", { className: "soft" }, "Drag across a recording to choose a stretch; hold Shift to add another. From the keyboard: Space plays, the arrows move, + and − zoom, I and O mark a stretch, Escape clears."),
    questioned.node,
    known.node,
    el("section", { className: "panel", oninput: changed }, el("h2", {}, "Population and method"),
      el("div", { className: "fields" },
        field("Population", people.manifest, "The path of a manifest or folder on this computer"),
        field("Filters", filters, "Such as sex=m; accent=north"),
        field("Who these people are", people.description, "In your words, for the report")),
      check("The population’s recordings already match the case", asRecorded),
      el("fieldset", {}, el("legend", {}, "Systems (with none ticked, the profile’s own choice)"),
        el("div", { className: "row checks" }, systems.map((box) => check(box.value, box)))),
      settings.missing_weights && el("p", { className: "soft" }, `For the much stronger neural profile, run ${settings.missing_weights}.`),
      el("details", {}, el("summary", {}, "Profile, case and propositions"), el("div", { className: "fields" },
        field("Profile", profile, "neural, classic or the path of a profile file"),
        field("Spoof screen", screen, "The path of a screen made by train-spoof"),
        field("Case", words.identifier), field("Examiner", words.examiner),
        field("Same-speaker proposition", words.same, "Such as: the caller is Mr A"),
        field("Different-speaker proposition", words.different, "Such as: the caller is another local man")))),
    el("div", { className: "row" }, button("Compare", compare, { className: "main" })),
    runner.node,
    result,
  ];
}
