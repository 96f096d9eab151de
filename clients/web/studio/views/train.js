/** Step 3: train or optimise, and read the report. */

import { getDataset, getJobs, getModels, jobsOf, send, startJob } from "../api.js";
import { ask } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { isActive, outcome, poll, progressOf } from "../jobs.js";
import { flush } from "../outbox.js";
import { claimModel } from "../replace.js";
import { plot, searchOutcome, summary } from "../report.js";
import { go, refresh } from "../route.js";
import { compareLink, steps } from "../steps.js";
import { save } from "../transfers.js";
import { button, card, counted, field, hint, nameInput, row, select } from "../widgets.js";

/** @import { Dataset, Job, Model } from "../api.js" */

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
  const jobs = await getJobs();
  const asked = id ? /** @type {Job} */ (await send("GET", ["jobs", id])) : undefined;
  // A report outlives its dataset, whose name another may have taken since.
  const dataset = await getDataset(name).catch((error) => {
    if (!asked || error.mayPass) throw error;
  });
  if (asked && (!dataset || (asked.dataset_id ?? dataset.id) !== dataset.id)) {
    const why = h(
      "p",
      { class: "warning" },
      `The dataset of this run, “${name}”, has since been deleted or replaced.`,
    );
    return h(
      "div",
      { class: "stack library" },
      why,
      runCard(asked, false, () => {}, left),
    );
  }
  return trainingOf(/** @type {Dataset} */ (dataset), jobs, asked, left);
}

/**
 * @param {Dataset} dataset
 * @param {Job[]} jobs
 * @param {Job | undefined} asked
 * @param {AbortSignal} left
 */
function trainingOf(dataset, jobs, asked, left) {
  const runs = jobsOf(jobs, dataset).filter((job) => ["train", "optimise"].includes(job.kind));
  const run = asked ?? runs.find(isActive) ?? runs[0];
  const nav = h("div", { class: "contents" }, steps("train", dataset.name));
  const settings = h(
    "fieldset",
    { class: "contents" },
    settingsCard(dataset, run?.model ?? dataset.name, left),
  );

  /** @param {Job} job @param {string} [model] Its model, while that is there. */
  function shown(job, model) {
    settings.disabled = isActive(job);
    fill(nav, steps("train", dataset.name, model));
  }

  const result = run
    ? runCard(run, true, shown, left)
    : card(
        "Result",
        hint("Training takes about half a minute. Its progress and its report show here."),
      );
  return h("div", { class: "split form-first" }, nav, settings, result);
}

/** @param {Dataset} dataset @param {string} modelName @param {AbortSignal} left */
function settingsCard(dataset, modelName, left) {
  const { name, frames, points, has_video } = dataset;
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
    const old = model.reportValidity() && (await claimModel(model.value));
    if (old === false) return;
    if (unchecked) {
      const why = hint(
        `The suggested points in ${counted(unchecked, "unchecked frame")} will count as right.`,
      );
      if (!(await ask("Accept the remaining frames?", "Accept and start", why))) return;
    }
    const { id } = await startJob(dataset, {
      ...request,
      model: model.value,
      recipe: recipe.value,
      replaces: old && old.id,
      // The frames are accepted only with the job, and only if they are the ones counted here.
      ...(unchecked > 0 && { confirm: true, dataset_etag: dataset.etag }),
    }).catch((error) => {
      if (error.status === 412) refresh(left);
      throw error;
    });
    go(left, "train", { dataset: name, job: id });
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

/**
 * @param {Job} run
 * @param {boolean} hasDataset
 * @param {(job: Job, model?: string) => void} shown
 * @param {AbortSignal} left
 */
function runCard(run, hasDataset, shown, left) {
  const name = run.model ?? "";
  const dataset = (hasDataset && run.dataset) || undefined;
  const progress = progressOf(run);
  const [title, details] = [h("h1"), h("div", { class: "stack" })];
  const compare = h(
    "a",
    { class: "button primary", href: compareLink(dataset, name) },
    "Compare with generic",
  );

  /** @param {{job: Job, model?: Model | null}} state `model` has the job's model's name now. */
  function show({ job, model }) {
    const { state, report } = job;
    const isReady = state === "done" && model?.id === job.model_id;
    progress.update(job);
    progress.element.hidden = !isActive(job);
    compare.hidden = !isReady;
    shown(job, isReady ? name : undefined);
    fill(title, headline(job, model));
    const done =
      state === "done" && report ? [...summary(report, dataset), searchOutcome(report)] : [];
    fill(
      details,
      rescueButton(job),
      ...done,
      report?.generations?.length ? plot(report.generations) : null,
    );
    return true;
  }

  async function load() {
    /** @type {Job} */
    const job = await send("GET", ["jobs", run.id]);
    if (job.state !== "done") return { job };
    return { job, model: (await getModels()).find((model) => model.name === name) ?? null };
  }

  show({ job: run });
  poll(load, show, left);
  return card(
    "Result",
    row(title, h("span", { class: "spacer" }), compare),
    progress.element,
    details,
  );
}

/** @param {Job} job @param {Model | null} [model] Undefined if that is not yet known. */
function headline(job, model) {
  const name = `“${job.model}”`;
  if (job.state !== "done") return isActive(job) ? `Training ${name}` : outcome(job);
  if (model === null) return `${name} was trained, and has since been deleted`;
  if (!model || !job.model_id) return `${name} was trained`;
  if (model.id !== job.model_id) return `${name} was trained, and has since been replaced`;
  return `${name} is ready`;
}

/**
 * A run whose name was taken meanwhile fails, and says that it has kept its model.
 * @param {Job} job
 */
function rescueButton({ id, model, error }) {
  const download = () => save(model ?? id, ["jobs", id, "results.fwm"], { suffix: "fwm" });
  return error?.includes("results.fwm") && row(button("Download its model", download));
}
