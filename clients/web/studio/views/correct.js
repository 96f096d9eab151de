/** Step 2: correct the suggested points, and add your own. */

import { getDataset, getJobs, send, startJob } from "../api.js";
import { fill, h } from "../dom.js";
import { Editor } from "../editor.js";
import { filmstrip } from "../filmstrip.js";
import { follow, isActive, outcome, progressOf } from "../jobs.js";
import { Labels } from "../labels.js";
import { flush, outbox, waiting } from "../outbox.js";
import { link, refresh, remember } from "../route.js";
import { steps } from "../steps.js";
import {
  ask,
  askName,
  button,
  card,
  field,
  hint,
  isShortcut,
  row,
  select,
  toggle,
} from "../widgets.js";

/** @import { Dataset, Job } from "../api.js" */

const HELP =
  "Drag a point to move it, or nudge it with the arrow keys (Shift for more). Scroll or pinch " +
  "to zoom, and drag the picture to pan.";

/** @type {import("../route.js").View} */
export async function correctView({ dataset: name = "", ...params }, left) {
  await flush();
  // In this order, a search for frames that is seen to have ended has its frames in the dataset.
  const search = (await getJobs()).find((job) => job.dataset === name && job.kind === "suggest");
  const dataset = await getDataset(name);
  const isReady = dataset.frames.length > 0 && !(search && isActive(search));
  const content = isReady ? workbench(dataset, params, left) : [noFramesYet(dataset, search, left)];
  return h("div", { class: "split" }, steps("correct", name), ...content);
}

/** @param {Dataset} dataset @param {Job | undefined} search @param {AbortSignal} left */
function noFramesYet(dataset, search, left) {
  if (search && isActive(search)) {
    const { element, update } = progressOf(search);
    follow(search, (job) => (isActive(job) ? update(job) : refresh()), left);
    return h(
      "div",
      { class: "narrow" },
      card(
        "Choosing frames",
        h("p", {}, "Looking for the most varied frames, and filling in their points."),
        element,
      ),
    );
  }
  const why = search && search.state !== "done" ? outcome(search) : "This dataset has no frames.";
  const again = h("a", { class: "button", href: link("record") }, "Record another clip");
  return h(
    "div",
    { class: "narrow" },
    card("No frames", h("p", {}, why), row(suggestButton(dataset, "Suggest frames", 19), again)),
  );
}

/** @param {Dataset} dataset @param {string} label @param {number} count */
function suggestButton({ name, has_video }, label, count) {
  return (
    has_video &&
    button(label, () => startJob({ kind: "suggest", dataset: name, count }).then(refresh))
  );
}

/**
 * @param {Dataset} dataset
 * @param {import("../route.js").Params} params
 * @param {AbortSignal} left
 */
function workbench(dataset, params, left) {
  const { name, frames, points: names } = dataset;
  const labels = new Labels(dataset);
  let frame =
    frames.find((each) => each.name === params.frame) ??
    frames.find((each) => !each.confirmed) ??
    frames[0];
  let selected = Math.max(names.indexOf(params.point ?? "nose_tip"), 0);

  const editor = new Editor(frame, dataset.outlines, {
    pick: (index) => visit(frame, index),
    place: (point) => edit(() => labels.place(frame, selected, point)),
  });
  const strip = filmstrip(dataset, visit, show, left);
  const pointList = select(
    names.map((point) => [point, point]),
    undefined,
    { onchange: () => visit(frame, pointList.selectedIndex) },
  );
  const hidden = toggle("Hidden behind something", "H", false, (on) =>
    edit(() => labels.change(frame, { hidden: frame.hidden.with(selected, on) })),
  );
  const undo = button("Undo", () => visit(labels.undo()), { key: "Control+Z" });
  const redo = button("Redo", () => visit(labels.redo()), { key: "Control+Shift+Z" });
  const [caption, notice, position, tally] = [
    h("span", { class: "tag" }),
    h("p", { class: "notice" }),
    hint(),
    h("p"),
  ];
  const checked = h("progress", { max: frames.length, "aria-label": "Frames checked" });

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
  }

  function visit(toFrame = frame, toPoint = selected) {
    [frame, selected] = [toFrame, (toPoint + names.length) % names.length];
    remember({ frame: frame.name, point: names[selected] });
    show();
  }

  /** @param {() => void} change */
  function edit(change) {
    change();
    show();
  }

  /** @param {number} by */
  const turn = (by) => visit(frames.at((frames.indexOf(frame) + by) % frames.length));

  function accept() {
    if (!frame.confirmed) labels.change(frame, {});
    turn(1);
  }

  /**
   * A change to the dataset's make-up, after which it is read again.
   * @param {string} method
   * @param {(string | number)[]} path
   * @param {object} [body]
   */
  async function restructure(method, path, body, point = names[selected]) {
    await flush();
    await send(method, ["datasets", name, ...path], body);
    remember({ point });
    refresh();
  }

  async function addPoint() {
    const point = await askName("Add a point of your own", "Add", "");
    if (point) await restructure("PATCH", ["points"], { add: [point] }, point);
  }

  async function renamePoint() {
    const point = await askName("Rename this point", "Rename", names[selected]);
    if (point)
      await restructure("PATCH", ["points"], { rename: { [names[selected]]: point } }, point);
  }

  async function removePoint() {
    const agreed = await ask(
      `Remove “${names[selected]}”?`,
      "Remove",
      hint("It goes from every frame, and this cannot be undone."),
    );
    if (agreed) await restructure("PATCH", ["points"], { remove: [names[selected]] });
  }

  async function removeFrame() {
    const agreed = await ask(
      "Remove this frame?",
      "Remove",
      hint("Its picture and points go, and this cannot be undone."),
    );
    if (agreed) await restructure("DELETE", ["frames", frame.id]);
  }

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
      button("Clear here", () => edit(() => labels.place(frame, selected, null)), {
        key: "Delete",
      }),
      button("Remove point", removePoint),
    ),
    hint(HELP),
  );
  const frameCard = card(
    "Frames",
    row(tally, h("span", { class: "spacer" }), saveStatus(left)),
    checked,
    h(
      "div",
      { class: "pairs" },
      suggestButton(dataset, "Suggest more", 5),
      button("Remove frame", removeFrame),
    ),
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
    { class: "stage tall" },
    h("div", { class: "pane" }, editor.element, caption, notice, zoom),
  );
  return [
    h("div", { class: "stack" }, stage, toolbar, strip.element),
    h("div", { class: "stack" }, pointCard, frameCard),
  ];
}

/** @param {AbortSignal} left */
function saveStatus(left) {
  const element = h("span", { class: "badge done", role: "status" }, "Saved");
  function update() {
    const isSaved = !waiting().length;
    fill(element, isSaved ? "Saved" : "Saving…").classList.toggle("done", isSaved);
  }
  outbox.addEventListener("change", update, { signal: left });
  return element;
}
