/** Step 1: record a prompted clip, or upload one. */

import { getDatasets, send, startJob } from "../api.js";
import { fill, h } from "../dom.js";
import { go, link } from "../route.js";
import { Stage } from "../stage.js";
import { steps } from "../steps.js";
import { ask, button, card, field, fileButton, hint, nameInput, row } from "../widgets.js";

const INVITATION = "Train a tracker on your own face. It starts with a clip of half a minute.";

/** @type {[text: string, seconds: number][]} */
const PROMPTS = [
  ["Look at the camera", 3],
  ["Turn left, then right", 7],
  ["Nod up and down", 5],
  ["Smile, then open wide", 5],
  ["Talk: count to ten", 5],
  ["Raise your brows, blink", 4],
];

/** @type {import("../route.js").View} */
export async function recordView(_, left) {
  const datasets = (await getDatasets()).map(({ name }) => name);
  const stage = new Stage(INVITATION, cameraChanged, left);
  const prompt = stage.element.appendChild(h("p", { class: "prompt", "aria-live": "assertive" }));
  stage.element.classList.add("mirrored");

  const name = nameInput(unusedName(datasets));
  const script = PROMPTS.map(([text]) => h("li", {}, text));
  const record = button("Record clip", () => (take ? take.abort() : void shoot()), {
    class: "primary",
    key: "R",
  });
  const status = h("div", { class: "stack", role: "status" });
  /** @type {AbortController | undefined} Ends the recording that is under way. */
  let take;

  function cameraChanged() {
    take?.abort();
    if (stage.source) stage.overlay.start(stage.source, {});
  }

  /** @param {number} index */
  function showPrompt(index) {
    script.forEach((item, i) => (item.ariaCurrent = i === index ? "step" : null));
    const [text, seconds] = PROMPTS[index] ?? [];
    fill(prompt, text, text && h("i", { style: `animation-duration: ${seconds}s` }));
  }

  async function shoot() {
    if (!name.reportValidity()) return;
    if (!stage.source) await stage.playCamera();
    if (!(stage.source instanceof MediaStream)) return;
    take = new AbortController();
    Object.assign(record, { textContent: "Finish now", className: "recording" });
    const clip = await recordClip(stage.source, showPrompt, take.signal);
    take = undefined;
    showPrompt(-1);
    Object.assign(record, { textContent: "Record clip", className: "primary" });
    if (!left.aborted) await upload(clip);
  }

  /** @param {Blob} clip */
  async function upload(clip) {
    const dataset = name.value;
    // The clip is kept, so that a failed upload does not cost another take.
    const retry = [
      hint("The clip has not been stored."),
      button("Upload it again", () => upload(clip)),
    ];
    fill(status, ...retry);
    if (!name.reportValidity() || !(await mayTakeClip(dataset))) return;
    fill(status, hint("Uploading the clip…"), h("progress"));
    try {
      await send("PUT", ["datasets", dataset, "video"], clip);
      await startJob({ kind: "suggest", dataset });
    } catch (error) {
      fill(status, ...retry);
      throw error;
    }
    if (!left.aborted) go("correct", { dataset });
  }

  const resume = datasets.map((dataset) =>
    h("a", { class: "button", href: link("correct", { dataset }) }, dataset),
  );
  const form = card(
    "New dataset",
    field("Name", name),
    h("ol", { class: "script" }, ...script),
    row(record, fileButton("Upload a clip", "video/*", upload)),
    status,
    hint("The clip is stored on this server until you delete its dataset in the library."),
  );
  return h(
    "div",
    { class: "split" },
    steps("record"),
    stage.element,
    h(
      "div",
      { class: "stack" },
      form,
      resume.length > 0 && card("Or continue with", row(...resume)),
    ),
  );
}

/** @param {string} dataset */
async function mayTakeClip(dataset) {
  if (!(await getDatasets()).some(({ name }) => name === dataset)) return true;
  return ask(
    `Add to “${dataset}”?`,
    "Add",
    hint("That dataset exists. It keeps its frames, and this clip replaces its own."),
  );
}

/** @param {string[]} taken */
function unusedName(taken) {
  let name = "me";
  for (let count = 2; taken.includes(name); count++) name = `me ${count}`;
  return name;
}

/**
 * Records until the prompts run out or `finish` fires.
 * @param {MediaStream} camera
 * @param {(index: number) => void} showPrompt
 * @param {AbortSignal} finish
 * @returns {Promise<Blob>}
 */
async function recordClip(camera, showPrompt, finish) {
  const recorder = new MediaRecorder(camera, { videoBitsPerSecond: 4e6 });
  const clip = new Promise((resolve) => (recorder.ondataavailable = ({ data }) => resolve(data)));
  const finished = new Promise((resolve) => finish.addEventListener("abort", resolve));
  recorder.start();
  for (const [index, [, seconds]] of PROMPTS.entries()) {
    if (finish.aborted) break;
    showPrompt(index);
    await Promise.race([finished, new Promise((resolve) => setTimeout(resolve, seconds * 1000))]);
  }
  recorder.stop();
  return clip;
}
