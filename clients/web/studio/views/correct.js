/** Step 2: correct the suggested points, and add your own. */

import { getDataset, getJobs, jobsOf, startJob } from "../api.js";
import { fill, h } from "../dom.js";
import { Editor } from "../editor.js";
import { filmstrip } from "../filmstrip.js";
import { follow, isActive, outcome, progressOf } from "../jobs.js";
import { Labels } from "../labels.js";
import { flush } from "../outbox.js";
import { restructuring } from "../restructure.js";
import { link, refresh, remember } from "../route.js";
import { steps } from "../steps.js";
import { button, card, field, hint, isShortcut, row, select, toast, toggle } from "../widgets.js";

/** @import { Dataset, Job } from "../api.js" */

const HELP =
  "Drag a point to move it, or nudge it with the arrow keys (Shift for more). Scroll or pinch " +
  "to zoom, and drag the picture to pan.";
const BADGES = {
  saved: ["Saved", "done"],
  saving: ["Saving…", ""],
  unsaved: ["Not saved", "failed"],
};

/** @type {import("../route.js").View} */
export async function correctView({ dataset: name = "", ...params }, left) {
  await flush();
  // In this order, a search for frames that is seen to have ended has its frames in the dataset.
  const jobs = await getJobs();
  const dataset = await getDataset(name);
  const search = jobsOf(jobs, dataset).find((job) => job.kind === "suggest");
  const instead = standIn(dataset, search, params.frame, left);
  const content = instead
    ? [h("div", { class: "narrow" }, instead)]
    : workbench(dataset, search, params, left);
  return h("div", { class: "split" }, steps("correct", name), ...content);
}

/**
 * What shows in place of the editor, if there is no frame to open.
 * @param {Dataset} dataset
 * @param {Job | undefined} search
 * @param {string | undefined} wanted The frame that the address names.
 * @param {AbortSignal} left
 */
function standIn(dataset, search, wanted, left) {
  if (search && isActive(search)) {
    const { element, update } = progressOf(search);
    follow(search, (job) => (isActive(job) ? update(job) : refresh(left)), left);
    const what = h("p", {}, "Looking for the most varied frames, and filling in their points.");
    return card("Choosing frames", what, element);
  }
  if (!dataset.frames.length) {
    const why = h("p", {}, searchFault(search) || "This dataset has no frames.");
    const again = h("a", { class: "button", href: link("record") }, "Record another clip");
    return card("No frames", why, row(suggestButton(dataset, "Suggest frames", 19, left), again));
  }
  if (wanted && !dataset.frames.some((frame) => frame.name === wanted)) {
    const href = link("correct", { dataset: dataset.name });
    const why = h("p", { role: "alert" }, `This dataset no longer has a frame named “${wanted}”.`);
    return card("No such frame", why, h("a", { class: "button", href }, "Open the other frames"));
  }
}

/** @param {Job | undefined} search */
function searchFault(search) {
  if (!search || search.report?.frames?.length) return "";
  const why = search.state === "done" ? "The clip has no others to offer." : outcome(search);
  return `The last search added no frames. ${why}`;
}

/**
 * @param {Dataset} dataset
 * @param {string} label
 * @param {number} count
 * @param {AbortSignal} left
 */
function suggestButton(dataset, label, count, left) {
  const suggest = () => startJob(dataset, { kind: "suggest", count }).then(() => refresh(left));
  return dataset.has_video && button(label, suggest);
}

/**
 * @param {Dataset} dataset
 * @param {Job | undefined} search
 * @param {import("../route.js").Params} params
 * @param {AbortSignal} left
 */
function workbench(dataset, search, params, left) {
  const { name, frames, points: names } = dataset;
  const labels = new Labels(dataset, () => (labels.isOutdated ? reopen() : show()), left);
  let frame =
    frames.find((each) => each.name === params.frame) ??
    frames.find((each) => !each.confirmed) ??
    frames[0];
  let selected = Math.max(names.indexOf(params.point ?? "nose_tip"), 0);
  if (params.point && !names.includes(params.point))
    toast(`This dataset no longer has a point named “${params.point}”.`, "bad");

  const editor = new Editor(frame, dataset.outlines, {
    pick: (index) => visit(frame, index),
    place: (at) => labels.change(frame, selected, { at }),
  });
  const strip = filmstrip(dataset, visit, show, left);
  const pointList = select(
    names.map((point) => [point, point]),
    undefined,
    { onchange: () => visit(frame, pointList.selectedIndex) },
  );
  const hidden = toggle("Hidden behind something", "H", false, (on) =>
    labels.change(frame, selected, { hidden: on }),
  );
  const undo = button("Undo", () => visit(labels.undo()), { key: "Control+Z" });
  const redo = button("Redo", () => visit(labels.redo()), { key: "Control+Shift+Z" });
  const caption = h("span", { class: "tag" });
  const notice = h("p", { class: "notice" });
  const [position, tally] = [hint(), h("p")];
  const checked = h("progress", { max: frames.length, "aria-label": "Frames checked" });
  const status = saveStatus();

  function show() {
    const point = frame.points[selected];
    editor.show(frame, strip.show(frame), selected);
    pointList.selectedIndex = selected;
    hidden.input.checked = frame.hidden[selected];
    hidden.input.disabled = !point;
    undo.disabled = !labels.done.length;
    redo.disabled = !labels.undone.length;
    checked.value = frames.filter((each) => each.confirmed).length;
    fill(caption, `Frame ${frames.indexOf(frame) + 1} of ${frames.length}`);
    fill(notice, !point && `Click where “${names[selected]}” is.`);
    fill(
      position,
      point ? `x ${point[0].toFixed(2)}, y ${point[1].toFixed(2)}` : "Not placed in this frame.",
    );
    fill(tally, `${checked.value} of ${frames.length} frames checked`);
    status.show(labels.status);
  }

  function reopen() {
    toast("This dataset was changed elsewhere, and has been opened again.", "bad");
    refresh(left);
  }

  function visit(toFrame = frame, toPoint = selected) {
    [frame, selected] = [toFrame, (toPoint + names.length) % names.length];
    remember(left, { frame: frame.name, point: names[selected] });
    show();
  }

  /** @param {number} by */
  const turn = (by) => visit(frames.at((frames.indexOf(frame) + by) % frames.length));

  function accept() {
    labels.confirm(frame);
    turn(1);
  }

  const chosen = () => ({ frame, point: names[selected] });
  const { addPoint, renamePoint, removePoint, removeFrame } = restructuring(labels, chosen, left);
  const zoom = h(
    "div",
    { class: "zoom" },
    button("+", () => editor.zoom(1.5), { key: "+", "aria-label": "Zoom in" }),
    button("−", () => editor.zoom(1 / 1.5), { key: "-", "aria-label": "Zoom out" }),
    button("Fit", () => editor.fit(), { key: "0" }),
  );
  const toolbar = row(
    button("‹", () => turn(-1), { key: "P", "aria-label": "Previous frame" }),
    button("›", () => turn(1), { key: "N", "aria-label": "Next frame" }),
    undo,
    redo,
    h("span", { class: "spacer" }),
    button("Looks right", accept, { key: "A", class: "primary" }),
  );
  const pointCard = card(
    "Point",
    row(
      field("Selected", pointList),
      button("‹", () => visit(frame, selected - 1), { key: "[", "aria-label": "Previous point" }),
      button("›", () => visit(frame, selected + 1), { key: "]", "aria-label": "Next point" }),
    ),
    position,
    hidden,
    h(
      "div",
      { class: "pairs" },
      button("Add point", addPoint),
      button("Rename", renamePoint),
      button("Clear here", () => labels.change(frame, selected, { at: null }), {
        key: "Delete",
      }),
      button("Remove point", removePoint),
    ),
    hint(HELP),
  );
  const frameCard = card(
    "Frames",
    row(tally, h("span", { class: "spacer" }), status.badge),
    checked,
    status.reason,
    h(
      "div",
      { class: "pairs" },
      suggestButton(dataset, "Suggest more", 5, left),
      button("Remove frame", removeFrame),
    ),
    h("p", { class: "warning" }, searchFault(search)),
    h(
      "a",
      { class: "button primary", href: link("train", { dataset: name }) },
      "Continue to training",
    ),
  );
  addEventListener("keydown", (event) => isShortcut(event) && editor.nudge(event), {
    signal: left,
  });
  show();
  const stage = h(
    "div",
    { class: "stage" },
    h(
      "div",
      { class: "screen tall" },
      h("div", { class: "pane" }, editor.element, caption, notice, zoom),
    ),
  );
  return [
    h("div", { class: "stack" }, stage, toolbar, strip.element),
    h("div", { class: "stack" }, pointCard, frameCard),
  ];
}

function saveStatus() {
  const badge = h("span", { role: "status" });
  const reason = h("p", { class: "warning", role: "alert" });
  /** @param {Labels["status"]} status */
  function show({ state, why = "" }) {
    const [text, tone] = BADGES[state];
    if (badge.textContent !== text) fill(badge, text).className = `badge ${tone}`;
    if (reason.textContent !== why) fill(reason, why);
  }
  return { badge, reason, show };
}
