/** Step 1: record a prompted clip, or upload one. */

import { getDatasets } from "../api.js";
import { addClip } from "../clips.js";
import { warn } from "../dialogs.js";
import { fill, h } from "../dom.js";
import { go, guard, link } from "../route.js";
import { Stage } from "../stage.js";
import { steps } from "../steps.js";
import { button, card, field, fileButton, hint, nameInput, row } from "../widgets.js";

const INVITATION = "Train a tracker on your own face. It starts with a clip of half a minute.";
const TAKE_AT_STAKE = "The clip that you recorded has not been stored, and will be lost.";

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
  const datasets = await getDatasets();
  const stage = new Stage(INVITATION, cameraChanged, left);
  const prompt = stage.element.appendChild(h("p", { class: "prompt", "aria-live": "assertive" }));
  stage.element.classList.add("mirrored");

  const name = nameInput(unusedName(datasets.map((dataset) => dataset.name.toLowerCase())));
  const script = PROMPTS.map(([text]) => h("li", {}, text));
  const record = button("Record clip", () => (take ? take.abort() : void shoot()), {
    class: "primary",
    key: "R",
  });
  const status = h("div", { class: "stack", role: "status" });
  /** @type {AbortController | undefined} Ends the recording that is under way. */
  let take;
  /** @type {Blob | undefined} A take that the server does not have, kept for another try. */
  let unsent;
  guard(left, () => (take || unsent) && TAKE_AT_STAKE);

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
    if (unsent && !(await warn("Record again?", "Record", TAKE_AT_STAKE))) return;
    if (!stage.source) await stage.playCamera();
    if (take || !(stage.source instanceof MediaStream)) return;
    unsent = undefined;
    fill(status);
    take = new AbortController();
    Object.assign(record, { textContent: "Finish now", className: "recording" });
    const clip = await recordClip(stage.source, showPrompt, take.signal);
    take = undefined;
    showPrompt(-1);
    Object.assign(record, { textContent: "Record clip", className: "primary" });
    if (!left.aborted) await upload((unsent = clip));
  }

  /** @param {Blob} clip */
  async function upload(clip) {
    const dataset = name.value;
    if (take) throw new Error("Finish the recording first.");
    let isStored = false;
    fill(status);
    record.disabled = true;
    try {
      isStored = name.reportValidity() && (await addClip(dataset, clip));
    } finally {
      record.disabled = false;
      const again = button("Upload it again", () => upload(clip));
      if (!isStored) fill(status, hint("The clip has not been stored."), again);
    }
    if (!isStored) return;
    if (clip === unsent) unsent = undefined;
    go(left, "correct", { dataset });
  }

  const resume = datasets
    .filter((dataset) => !dataset.unreadable)
    .map(({ name: dataset }) =>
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
