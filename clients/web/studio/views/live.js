/** Live: track a camera or a video, alone or beside the generic model. */

import { send } from "../api.js";
import { expressionMeter } from "../channels.js";
import { fill, h } from "../dom.js";
import { headView } from "../head/view.js";
import { faceMeter, streamMeter } from "../meters.js";
import { neutralControls } from "../neutral.js";
import { Overlay } from "../overlay.js";
import { resultRecorder } from "../recording.js";
import { remember } from "../route.js";
import { session } from "../session.js";
import { Stage } from "../stage.js";
import { steps } from "../steps.js";
import { download } from "../transfers.js";
import { button, card, field, fileButton, row, select, toast, toggle } from "../widgets.js";

/** @import { Model } from "../api.js" */

const INVITATION =
  "Turn, glance, blink and smile: facewire reads it all from a plain camera. " +
  "Frames go to this server, which keeps none of them.";
const BUNDLED = ["generic", "asm"];

/** @type {import("../route.js").View} */
export async function liveView({ dataset, ...params }, left) {
  const model = await modelChooser(params.model ?? BUNDLED[0], left);
  const recorder = resultRecorder(left);
  const stage = new Stage(INVITATION, () => track("the source changed"), left);
  const rival = new Overlay();
  const layers = { points: true, eyes: true, mask: true, axes: true };
  stage.overlay.layers = rival.layers = layers;
  const head = headView(left);
  const headRoom = h("div", { class: "contents" }, head.element);
  stage.screen.prepend(rival.element);
  stage.screen.append(headRoom);

  const [rates, readings, expression] = [streamMeter(left), faceMeter(), expressionMeter()];
  const neutral = neutralControls(
    () => ({ stream: stage.overlay.stream, file: stage.file }),
    () => {
      recorder.finish("the resting face changed");
      trackRival();
    },
  );
  const faces = select(
    ["1", "2", "4", "8"].map((count) => [count, count]),
    params.faces,
  );
  const compare = toggle("Compare with generic", "C", params.compare === "true", (on) => {
    remember(left, { compare: String(on) });
    trackRival();
  });
  const mirror = toggle("Mirror", "F", true, arrange);
  const showHead = toggle("3D head", "H", true, arrange);
  const stop = button("Stop", () => stage.stop());
  model.list.onchange = faces.onchange = () => {
    remember(left, { model: model.list.value, faces: faces.value });
    track("the settings changed");
  };
  stage.video.onseeking = () => recorder.finish("the video jumped");

  function arrange() {
    mirror.input.disabled = Boolean(stage.file);
    stage.element.classList.toggle("mirrored", mirror.input.checked && !stage.file);
    rival.element.hidden = !compare.input.checked || !stage.source;
    headRoom.hidden = !showHead.input.checked || !rival.element.hidden;
    stop.disabled = recorder.element.disabled = !stage.source;
  }

  const shared = () => ({ mask: true, maxFaces: Number(faces.value), neutral: neutral.picture() });

  function trackRival() {
    arrange();
    rival.stop();
    if (stage.source && compare.input.checked)
      rival.start(stage.source, { ...shared(), model: "generic" });
  }

  /** @param {string} why */
  function track(why) {
    recorder.finish(why);
    trackRival();
    if (stage.source) {
      stage.overlay.start(stage.source, {
        ...shared(),
        model: model.list.value,
        fields: "all", // for recordings
        onReady: head.load,
        onFaces: ([face]) => [head, readings, expression].forEach((view) => view.update(face)),
        onResult(result, frame) {
          rates.count(frame);
          recorder.add(result);
        },
        onState: (state) => state === "reconnecting" && recorder.finish("the server was lost"),
        onError({ code, message }) {
          if (code !== "neutral_lost") return;
          neutral.forget();
          toast(message, "bad");
        },
      });
    }
    neutral.update();
  }

  /** @param {keyof typeof layers} layer @param {string} label @param {string} key */
  function layerToggle(layer, label, key) {
    return toggle(label, key, layers[layer], (on) => {
      layers[layer] = on;
      for (const overlay of [stage.overlay, rival]) overlay.draw();
    });
  }

  /** @param {string} name */
  async function playClip(name) {
    const { body } = await download("the clip", ["datasets", name, "video"]);
    if (!left.aborted) stage.playFile(body);
  }

  const sources = row(
    button("Use camera", () => stage.playCamera()),
    fileButton("Open video", "video/*", (file) => stage.playFile(file)),
    dataset && button("Play training clip", () => playClip(dataset)),
    stop,
    h("section", { class: "rates", "aria-label": "Stream" }, rates.element),
    recorder.element,
  );
  const settings = h(
    "section",
    { class: "card settings", "aria-label": "Tracking" },
    row(field("Model", model.list), field("Faces", faces)),
    h(
      "div",
      { class: "toggles" },
      layerToggle("points", "Points", "P"),
      layerToggle("eyes", "Eyes", "E"),
      layerToggle("mask", "Mask", "M"),
      layerToggle("axes", "Pose axes", "A"),
      showHead,
      mirror,
      compare,
    ),
  );
  arrange();
  return h(
    "div",
    { class: "split live" },
    dataset && steps("live", dataset),
    h("div", { class: "stack" }, model.warning, stage.element, sources, settings),
    h(
      "div",
      { class: "stack readings" },
      card("Head", readings.element),
      card("Expression", expression.element, neutral.element),
    ),
  );
}

/**
 * The list of models. One that the address names stays chosen even if it is gone, and says so.
 * @param {string} wanted
 * @param {AbortSignal} left
 */
async function modelChooser(wanted, left) {
  const list = select([[wanted, wanted]]);
  const warning = h("p", { class: "warning", role: "alert" });
  let chosen = wanted;
  /** @type {string[]} */
  let names = [];

  function check() {
    chosen = list.value;
    fill(warning, !names.includes(chosen) && `There is no usable model named “${chosen}”.`);
  }

  async function load() {
    /** @type {Model[] | undefined} Undefined until the user has signed in. */
    const models = await send("GET", ["models"], { optional: true }).catch((error) => {
      if (error.status !== 401) throw error;
    });
    const usable = models?.filter((model) => !model.unreadable).map((model) => model.name);
    names = usable ?? [...BUNDLED, chosen];
    const choices = [...new Set([...names, chosen])];
    fill(list, ...choices.map((name) => new Option(name, name, false, name === chosen)));
    check();
  }

  await load();
  list.addEventListener("change", check);
  session.addEventListener("change", load, { signal: left });
  return { list, warning };
}
