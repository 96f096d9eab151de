/** Live: track a camera or a video, alone or beside the generic model. */

import { getFile, getModels } from "../api.js";
import { h } from "../dom.js";
import { expressionMeter, poseMeter, streamMeter } from "../meters.js";
import { Overlay } from "../overlay.js";
import { onLeave, remember } from "../route.js";
import { Stage } from "../stage.js";
import { steps } from "../steps.js";
import {
  button,
  card,
  field,
  fileButton,
  row,
  saveFile,
  select,
  toast,
  toggle,
} from "../widgets.js";

/** @import { Result } from "../../facewire.js" */

const INVITATION = "See your face tracked. Frames go to this server, which keeps none of them.";

/** @type {import("../route.js").View} */
export async function liveView(params, left) {
  const models = await getModels();
  const stage = new Stage(INVITATION, track, left);
  const rival = new Overlay(copyOf(stage.video, () => compare.input.checked));
  const layers = { points: true, mask: true, axes: true };
  stage.overlay.layers = rival.layers = layers;
  stage.element.prepend(rival.element);

  const [rates, pose, expression] = [streamMeter(left), poseMeter(), expressionMeter()];
  const recorder = resultRecorder(left);
  const model = select(
    models.map(({ name }) => [name, name]),
    params.model,
    { onchange: choose },
  );
  const faces = select(
    ["1", "2", "4", "8"].map((count) => [count, count]),
    params.faces,
    { onchange: choose },
  );
  const compare = toggle("Compare with generic", "C", params.compare === "true", choose);
  const mirror = toggle("Mirror", "F", true, arrange);
  const neutral = button("Set neutral", setNeutral, { key: "N" });
  const stop = button("Stop", () => stage.stop());

  function choose() {
    remember({ model: model.value, faces: faces.value, compare: String(compare.input.checked) });
    track();
  }

  function arrange() {
    // Only a camera is mirrored: a file's own controls would be too.
    mirror.input.disabled = stage.source === stage.video;
    stage.element.classList.toggle("mirrored", mirror.input.checked && !mirror.input.disabled);
    rival.element.hidden = !compare.input.checked;
    neutral.disabled = stop.disabled = recorder.element.disabled = !stage.source;
  }

  function track() {
    arrange();
    rival.stop();
    pose.update();
    expression.update();
    if (!stage.source) return recorder.finish();
    const options = { mask: true, maxFaces: Number(faces.value) };
    if (compare.input.checked) rival.start(stage.source, { ...options, model: "generic" });
    stage.overlay.start(stage.source, {
      ...options,
      model: model.value,
      onReady: (ready) => expression.list(ready.expressions),
      onResult(result, frame) {
        rates.count(frame);
        pose.update(result.faces[0]);
        expression.update(result.faces[0]);
        recorder.add(result);
      },
    });
  }

  function setNeutral() {
    for (const overlay of [stage.overlay, rival]) overlay.stream?.setNeutral();
    toast("This is now your resting face.");
  }

  /** @param {keyof typeof layers} layer @param {string} label @param {string} key */
  function layerToggle(layer, label, key) {
    return toggle(label, key, layers[layer], (on) => {
      layers[layer] = on;
      for (const overlay of [stage.overlay, rival]) overlay.draw();
    });
  }

  const { dataset } = params;
  const sources = row(
    button("Use camera", () => stage.playCamera()),
    fileButton("Open video", "video/*", (file) => stage.playFile(file)),
    dataset &&
      button("Play training clip", async () =>
        stage.playFile(await getFile(["datasets", dataset, "video"])),
      ),
    stop,
    h("span", { class: "spacer" }),
    neutral,
    recorder.element,
  );
  const settings = card(
    "Tracking",
    row(field("Model", model), field("Faces", faces)),
    h(
      "div",
      { class: "toggles" },
      layerToggle("points", "Points", "P"),
      layerToggle("mask", "Mask", "M"),
      layerToggle("axes", "Pose axes", "A"),
      mirror,
      compare,
    ),
  );
  arrange();
  return h(
    "div",
    { class: "split" },
    dataset && steps("live", dataset),
    h(
      "div",
      { class: "stack" },
      stage.element,
      sources,
      row(card("Stream", rates.element), card("Head pose", pose.element)),
    ),
    h("div", { class: "stack" }, settings, card("Expression", expression.element)),
  );
}

/**
 * A canvas that shows what the video shows.
 * @param {HTMLVideoElement} video
 * @param {() => boolean} wanted
 */
function copyOf(video, wanted) {
  const canvas = h("canvas");
  (function paint() {
    video.requestVideoFrameCallback(paint);
    if (!video.videoWidth || !wanted()) return;
    if (canvas.width !== video.videoWidth) canvas.width = video.videoWidth;
    if (canvas.height !== video.videoHeight) canvas.height = video.videoHeight;
    canvas.getContext("2d")?.drawImage(video, 0, 0);
  })();
  return canvas;
}

/**
 * A button that gathers results, and saves them as JSON Lines.
 * @param {AbortSignal} left
 */
function resultRecorder(left) {
  /** @type {string[] | undefined} */
  let lines;
  const element = button("Record results", () => (lines ? finish() : start()), { key: "R" });

  function start() {
    lines = [];
    Object.assign(element, { textContent: "Save recording", className: "recording" });
  }

  function finish() {
    if (lines?.length) saveFile(new Blob(lines), "facewire-results.jsonl");
    lines = undefined;
    Object.assign(element, { textContent: "Record results", className: "" });
  }

  /** @param {Result} result */
  function add({ time_ms, faces }) {
    const kept = faces.map(({ mask, ...face }) => face);
    lines?.push(
      `${JSON.stringify({ type: "result", frame: lines.length, time_ms, faces: kept })}\n`,
    );
  }

  addEventListener("beforeunload", (event) => lines && event.preventDefault(), { signal: left });
  onLeave(left, finish);
  return { element, add, finish };
}
