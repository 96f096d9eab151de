/** Library: the models, datasets and jobs on the server. */

import { JOBS_IN_A_PAGE, getDatasets, getJobs, getModels, send, startJob } from "../api.js";
import { ask, askName, warn } from "../dialogs.js";
import { fill, h, set } from "../dom.js";
import { cancelButton, isActive, poll } from "../jobs.js";
import { flush } from "../outbox.js";
import { claimDataset, claimModel } from "../replace.js";
import { link } from "../route.js";
import { save, upload } from "../transfers.js";
import { button, card, counted, field, fileButton, hint, row, select, toast } from "../widgets.js";

/**
 * @import { DatasetSummary, Job, Model, Path, Stored } from "../api.js"
 * @import { Child } from "../dom.js"
 */

/** @type {[string, string][]} */
const FORMATS = [
  ["coco", "COCO keypoints"],
  ["cvat", "CVAT XML"],
  ["imglab", "dlib imglab XML"],
  ["pts", "iBUG .pts"],
];

/** @type {import("../route.js").View} */
export async function libraryView({ before }, left) {
  const older = h("a", { class: "button", hidden: true }, "Older jobs");
  const lists = [
    listOf((model) => unreadableItem("model", model) ?? modelItem(model), ""),
    listOf(
      (dataset) => unreadableItem("dataset", dataset) ?? datasetItem(dataset),
      "No datasets yet. Record one under Train, or upload a zip of labels.",
    ),
    listOf(jobItem, "No jobs yet."),
  ];
  /** @param {[Model[], DatasetSummary[], Job[]]} contents */
  function show(contents) {
    contents.forEach((items, i) => lists[i].show(items));
    const last = contents[2][JOBS_IN_A_PAGE - 1];
    set(older, { hidden: !last, href: last && link("library", { before: last.id }) });
    return true;
  }
  await poll(() => Promise.all([getModels(), getDatasets(), getJobs(before)]), show, left);
  const [models, datasets, jobs] = lists.map((list) => list.element);
  return h(
    "div",
    { class: "stack library" },
    card(
      "Models",
      fileButton("Upload a model", ".fwm", (file) => store("models", file, claimModel)),
      models,
    ),
    card(
      "Datasets",
      fileButton("Upload labels", ".zip", (file) => store("datasets", file, claimDataset)),
      datasets,
    ),
    card(
      "Jobs",
      fileButton("Track a video", "video/*", trackVideo),
      jobs,
      row(before && h("a", { class: "button", href: link("library") }, "Newest jobs"), older),
    ),
  );
}

/**
 * A list that rebuilds only the items that changed, so that the keyboard's focus stays put.
 * @param {(item: any) => HTMLElement} render
 * @param {string} whenEmpty
 */
function listOf(render, whenEmpty) {
  const element = h("ul", { class: "list", "data-empty": whenEmpty });
  /** @type {Map<string, HTMLElement>} */
  let shown = new Map();
  /** @param {any[]} items */
  function show(items) {
    const entries = items.map((item) => {
      const { progress, step, report, ...settled } = item;
      const key = JSON.stringify(settled);
      const entry = shown.get(key) ?? render(item);
      entry.querySelector("progress")?.setAttribute("value", progress);
      return /** @type {const} */ ([key, entry]);
    });
    const isSame = String([...shown.keys()]) === String(entries.map(([key]) => key));
    shown = new Map(entries);
    if (!isSame) fill(element, ...shown.values());
  }
  return { element, show };
}

/** @param {Child[]} title @param {unknown[]} facts @param {Child[]} actions */
function item(title, facts, ...actions) {
  return h(
    "li",
    {},
    h("div", {}, h("h3", {}, ...title), hint(facts.filter(Boolean).join(" · "))),
    row(...actions),
  );
}

/** @param {"model" | "dataset"} kind @param {Stored} stored */
function unreadableItem(kind, { name, unreadable }) {
  if (!unreadable) return undefined;
  const loss = "facewire cannot read it, but a newer version or a repair may. All its files go.";
  return item(
    [name, h("span", { class: "badge failed" }, "unreadable")],
    [unreadable],
    remove([`${kind}s`, name], `the ${kind} “${name}”`, loss, { query: { force: "true" } }),
  );
}

/** @param {Model} model */
function modelItem({ name, etag, bundled, bytes, recipe, points, report }) {
  const error = report?.left_out_error?.toFixed(2);
  return item(
    [name, bundled && h("span", { class: "badge" }, "bundled")],
    [
      !bundled && recipe,
      counted(points.length, "point"),
      `${(bytes / 1e6).toFixed(1)} MB`,
      error && `error ${error}%`,
    ],
    h("a", { class: "button", href: link("live", { model: name }) }, "Try"),
    button("Download", () => save(name, ["models", name, "file"], { suffix: "fwm" })),
    !bundled &&
      remove(["models", name], `the model “${name}”`, "Streams that use it now will go on.", {
        expect: etag,
      }),
  );
}

/** @param {DatasetSummary} dataset */
function datasetItem(dataset) {
  const { name, etag, point_count, frame_count, confirmed_count, has_video } = dataset;
  const path = ["datasets", name];
  const frames = `${counted(frame_count, "frame")}, ${confirmed_count} checked`;
  const contents = has_video ? `${frames}, and a clip` : frames;
  const loss = `It has ${contents}. All of that goes, and so do the results of its jobs.`;

  /** @param {File} body */
  async function addClip(body) {
    await upload(body.name, "PUT", [...path, "video"], { body, expect: etag });
  }

  async function exportLabels() {
    const format = select(FORMATS);
    if (!(await ask("Download the checked frames", "Download", field("Format", format)))) return;
    await flush();
    await save(name, [...path, "export"], { query: { format: format.value }, suffix: "zip" });
  }

  async function trackClip() {
    const usable = (await getModels()).filter((each) => !each.unreadable);
    const model = select(usable.map((each) => [each.name, each.name]));
    const why = hint("A job tracks every frame, and offers the results as JSON Lines and CSV.");
    if (await ask("Track the clip", "Start", why, field("Model", model)))
      await startJob(dataset, { kind: "track", model: model.value });
  }

  return item(
    [name],
    [frames, counted(point_count, "point"), has_video && "with a clip"],
    h("a", { class: "button", href: link("correct", { dataset: name }) }, "Open"),
    has_video ? button("Track clip", trackClip) : fileButton("Add clip", "video/*", addClip),
    has_video && button("Download clip", () => save(name, [...path, "video"])),
    button("Download", exportLabels),
    remove(path, `the dataset “${name}”`, loss, { expect: etag }),
  );
}

/** @param {File} body */
async function trackVideo(body) {
  await upload(body.name, "POST", ["jobs", "track"], { body, query: { name: body.name } });
}

/** @param {Job} job */
function jobItem(job) {
  const { id, kind, model, state, error, created_at } = job;
  const dataset = job.dataset ?? job.name ?? "";
  const started = new Date(created_at).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
  const results = kind === "track" && ["done", "failed"].includes(state) ? ["jsonl", "csv"] : [];
  return item(
    [`${kind} · ${dataset}`, h("span", { class: `badge ${state}` }, state)],
    [started, model && `model ${model}`, error],
    isActive(job) && h("progress", { "aria-label": "Progress" }),
    ["train", "optimise"].includes(kind) &&
      h("a", { class: "button", href: link("train", { dataset, job: id }) }, "Report"),
    job.report?.people !== undefined &&
      h("a", { class: "button", href: link("timeline", { job: id }) }, "Timeline"),
    ...results.map((type) =>
      button(type.toUpperCase(), () =>
        save(dataset, ["jobs", id, `results.${type}`], { suffix: type }),
      ),
    ),
    isActive(job)
      ? cancelButton(id)
      : remove(["jobs", id], "this job", "Its report and results go with it."),
  );
}

/**
 * @param {"models" | "datasets"} kind
 * @param {File} file
 * @param {(name: string) => Promise<Stored | null | false>} claim
 */
async function store(kind, file, claim) {
  const name = await askName(`Upload ${file.name}`, "Upload", file.name.replace(/\.\w+$/, ""));
  const old = name ? await claim(name) : false;
  if (!name || old === false) return;
  await upload(file.name, "PUT", [kind, name], { body: file, expect: old && old.etag });
  toast(`“${name}” is stored.`);
}

/**
 * @param {Path} path
 * @param {string} what
 * @param {string} loss
 * @param {import("../api.js").Request} [request]
 */
function remove(path, what, loss, request) {
  const action = async () =>
    (await warn(`Delete ${what}?`, "Delete", loss)) && send("DELETE", path, request);
  return button("Delete", action, { class: "danger" });
}
