/** The resting face: set on one stream, and given to every later stream of the same source. */

import { h } from "./dom.js";
import { button, toast } from "./widgets.js";

/** @import { FaceStream } from "../facewire.js" */

const CAMERA = {};
/** @type {WeakMap<object, ArrayBuffer>} By source. It outlives the view. */
const kept = new WeakMap();

/**
 * @param {() => {stream?: FaceStream, file?: Blob}} now The main stream, and the file it tracks.
 * @param {() => void} changed
 */
export function neutralControls(now, changed) {
  const take = button("Set neutral", set, { key: "N" });
  const badge = h("span", { class: "badge done", role: "status" }, "Neutral set");
  const clear = button("Clear", forget, { "aria-label": "Clear neutral" });

  async function set() {
    const { stream, file } = now();
    const isConnected = () => stream?.state === "ready" || stream?.state === "idle";
    if (isConnected() && (await stream?.setNeutral()) && stream?.neutral) {
      kept.set(file ?? CAMERA, stream.neutral);
      toast("This is now your resting face.");
      update();
      changed();
    } else {
      const why = isConnected() ? "no face is in view" : "the server is not tracking";
      toast(`The resting face was not set: ${why}.`, "bad");
    }
  }

  function forget() {
    kept.delete(now().file ?? CAMERA);
    now().stream?.clearNeutral();
    update();
    changed();
  }

  /** The resting face of the source on show, if it has one. */
  const picture = () => kept.get(now().file ?? CAMERA);

  /** Call it when the stream has been replaced. */
  function update() {
    take.disabled = !now().stream;
    badge.hidden = clear.hidden = take.disabled || !picture();
  }

  update();
  return { element: h("div", { class: "row" }, take, clear, badge), picture, update, forget };
}
