/** Library: the models, datasets and jobs on the server. */

import { getDatasets, getFile, getJobs, getModels, mayReplace, send, startJob } from "../api.js";
import { fill, h } from "../dom.js";
import { isActive, poll } from "../jobs.js";
import { flush } from "../outbox.js";
import { link, refresh } from "../route.js";
import {
  ask,
  askName,
  button,
  card,
  counted,
  field,
  fileButton,
  hint,
  row,
  saveFile,
  select,
} from "../widgets.js";

/**
 * @import { DatasetSummary, Job, Model, Path } from "../api.js"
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
export async function libraryView(_, left) {
  await flush();
  const lists = [
    listOf(modelItem, ""),
    listOf(datasetItem, "No datasets yet. Record one under Train, or upload a zip of labels."),
    listOf(jobItem, "No jobs yet."),
  ];
  /** @param {unknown[][]} contents */
  const show = (contents) => (contents.forEach((items, i) => lists[i].show(items)), true);
  await poll(() => Promise.all([getModels(), getDatasets(), getJobs()]), show, left);
  const [models, datasets, jobs] = lists.map((list) => list.element);
  return h(
    "div",
    { class: "stack library" },
    card(
      "Models",
      fileButton("Upload a model", ".fwm", (file) => upload("models", file, "file")),
      models,
    ),
    card(
      "Datasets",
      fileButton("Upload labels", ".zip", (file) => upload("datasets", file)),
      datasets,
    ),
    card("Jobs", jobs),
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

/** @param {Model} model */
function modelItem({ name, bundled, bytes, recipe, points, report }) {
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
    download("Download", ["models", name, "file"], `${name}.fwm`),
    !bundled &&
      remove(["models", name], `the model “${name}”`, "Streams that use it now will go on."),
  );
}

/** @param {DatasetSummary} dataset */
function datasetItem({ name, point_count, frame_count, confirmed_count, has_video }) {
  async function exportLabels() {
    const format = select(FORMATS);
    if (!(await ask("Download the checked frames", "Download", field("Format", format)))) return;
    saveFile(await getFile(["datasets", name, "export"], { format: format.value }), `${name}.zip`);
  }

  async function trackClip() {
    const model = select((await getModels()).map((each) => [each.name, each.name]));
    const why = hint("A job tracks every frame, and offers the results as JSON Lines and CSV.");
    if (await ask("Track the clip", "Start", why, field("Model", model)))
      await startJob({ kind: "track", dataset: name, model: model.value });
  }

  return item(
    [name],
    [
      `${counted(frame_count, "frame")}, ${confirmed_count} checked`,
      counted(point_count, "point"),
      has_video && "with a clip",
    ],
    h("a", { class: "button", href: link("correct", { dataset: name }) }, "Open"),
    has_video
      ? button("Track clip", trackClip)
      : fileButton("Add clip", "video/*", (file) => send("PUT", ["datasets", name, "video"], file)),
    button("Download", exportLabels),
    remove(["datasets", name], `the dataset “${name}”`, "Its pictures and its clip go with it."),
  );
}

/** @param {Job} job */
function jobItem(job) {
  const { id, kind, dataset, model, state, error, created_at } = job;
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
    ...results.map((type) =>
      download(type.toUpperCase(), ["jobs", id, `results.${type}`], `${dataset}.${type}`),
    ),
    isActive(job)
      ? button("Cancel", () => send("POST", ["jobs", id, "cancel"]))
      : remove(["jobs", id], "this job", "Its report and results go with it."),
  );
}

/** @param {"models" | "datasets"} kind @param {File} file @param {string[]} below */
async function upload(kind, file, ...below) {
  const name = await askName(`Upload ${file.name}`, "Upload", file.name.replace(/\.\w+$/, ""));
  if (!name || !(await mayReplace(kind, name))) return;
  await send("PUT", [kind, name, ...below], file);
  refresh();
}

/** @param {string} label @param {Path} path @param {string} fileName */
function download(label, path, fileName) {
  return button(label, async () => saveFile(await getFile(path), fileName));
}

/** @param {Path} path @param {string} what @param {string} consequence */
function remove(path, what, consequence) {
  const action = async () =>
    (await ask(`Delete ${what}?`, "Delete", hint(consequence))) && send("DELETE", path);
  return button("Delete", action, { class: "danger" });
}
