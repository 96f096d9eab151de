/** Step 3: train or optimise, and read the report. */

import { getDataset, getJobs, mayReplace, send, startJob } from "../api.js";
import { fill, h } from "../dom.js";
import { follow, isActive, outcome, progressOf } from "../jobs.js";
import { flush } from "../outbox.js";
import { plot, summary } from "../report.js";
import { go } from "../route.js";
import { compareLink, steps } from "../steps.js";
import { ask, button, card, counted, field, hint, nameInput, row, select } from "../widgets.js";

/** @import { Dataset, Job } from "../api.js" */

/** @type {[string, string][]} */
const RECIPES = [
  ["personal", "Personal (recommended)"],
  ["paper", "Boosted trees, as published"],
  ["linear", "Linear predictors"],
  ["asm", "Active shape model"],
];
const SEARCHABLE = ["personal", "paper"];

/** @type {import("../route.js").View} */
export async function trainView({ dataset: name = "", job: id }, left) {
  await flush();
  const [dataset, jobs] = await Promise.all([getDataset(name), getJobs()]);
  const runs = jobs.filter(
    (job) => job.dataset === name && ["train", "optimise"].includes(job.kind),
  );
  const run = runs.find((job) => job.id === id) ?? runs[0];
  const nav = h("div", { class: "contents" }, steps("train", name));
  const result = run
    ? runCard(run, (model) => fill(nav, steps("train", name, model)), left)
    : card(
        "Result",
        hint("Training takes about half a minute. Its progress and its report show here."),
      );
  return h(
    "div",
    { class: "split form-first" },
    nav,
    settingsCard(dataset, run?.model ?? name),
    result,
  );
}

/** @param {Dataset} dataset @param {string} modelName */
function settingsCard({ name: dataset, frames, points, has_video }, modelName) {
  const model = nameInput(modelName);
  const recipe = select(RECIPES, "personal", { onchange: offerSearch });
  const budget = select(
    [1, 3, 10, 30].map((minutes) => [String(60 * minutes), counted(minutes, "minute")]),
    "180",
  );
  const optimise = button("Optimise", () =>
    start({ kind: "optimise", budget_s: Number(budget.value) }),
  );
  const unchecked = frames.filter((frame) => !frame.confirmed).length;

  function offerSearch() {
    optimise.disabled = budget.disabled = !has_video || !SEARCHABLE.includes(recipe.value);
  }

  /** @param {{kind: string, budget_s?: number}} request */
  async function start(request) {
    if (!model.reportValidity() || !(await mayReplace("models", model.value))) return;
    if (unchecked) {
      const why = hint(
        `The suggested points in ${counted(unchecked, "unchecked frame")} will count as right.`,
      );
      if (!(await ask("Accept the remaining frames?", "Accept and start", why))) return;
      await send("POST", ["datasets", dataset, "confirm"]);
    }
    const { id } = await startJob({
      ...request,
      dataset,
      model: model.value,
      recipe: recipe.value,
    });
    go("train", { dataset, job: id });
  }

  offerSearch();
  return card(
    "Settings",
    h("p", {}, `${counted(frames.length, "frame")} of ${counted(points.length, "point")}`),
    field("Model name", model),
    field("Recipe", recipe),
    button("Train", () => start({ kind: "train" }), { class: "primary" }),
    h("hr"),
    hint("Or tune the settings first. This needs the clip, and one of the first two recipes."),
    row(field("Search for", budget), optimise),
  );
}

/** @param {Job} run @param {(model: string) => void} trained @param {AbortSignal} left */
function runCard(run, trained, left) {
  const { dataset } = run;
  const model = run.model ?? "";
  const progress = progressOf(run);
  const [title, details] = [h("h1"), h("div", { class: "stack" })];
  const compare = h(
    "a",
    { class: "button primary", href: compareLink(dataset, model) },
    "Compare with generic",
  );

  /** @param {Job} job */
  function show(job) {
    const { state, report } = job;
    progress.update(job);
    progress.element.hidden = !isActive(job);
    compare.hidden = state !== "done";
    if (state === "done") trained(model);
    fill(
      title,
      isActive(job)
        ? `Training “${model}”`
        : state === "done"
          ? `“${model}” is ready`
          : outcome(job),
    );
    const chart = report?.generations?.length ? plot(report.generations) : null;
    fill(details, ...(state === "done" && report ? summary(report, dataset) : []), chart);
  }

  show(run);
  follow(run, show, left);
  return card(
    "Result",
    row(title, h("span", { class: "spacer" }), compare),
    progress.element,
    details,
  );
}
