/** The 3D head that copies a face. Its element stays hidden until it can be drawn. */

import { request } from "../api.js";
import { h } from "../dom.js";
import { onLeave } from "../route.js";
import { session } from "../session.js";

/**
 * @import { Face } from "../../types.js"
 * @import { Look } from "./painter.js"
 */

/** @type {Look} */
const AT_REST = { yaw: 0, pitch: 0, roll: 0, shiftMm: [0, 0], weights: {} };
const SWAY_MM = 40; // the most that it follows a face across the picture

/** @param {AbortSignal} left */
export function headView(left) {
  const canvas = h("canvas", { role: "img", "aria-label": "A 3D head that copies the face" });
  const element = h("div", { class: "head", hidden: true }, canvas);
  const painter = new Worker(new URL("painter.js", import.meta.url), { type: "module" });
  let look = AT_REST;
  let size = { width: 0, height: 0 };
  let hasFile = false;

  const paint = () => size.width && size.height && painter.postMessage({ look, ...size });
  const watcher = new ResizeObserver(([{ contentRect: box }]) => {
    const density = Math.min(devicePixelRatio, 2);
    size = { width: Math.round(density * box.width), height: Math.round(density * box.height) };
    paint();
  });

  /** Without a token, or with the server away, this waits for its next call. */
  async function load() {
    if (hasFile) return;
    const file = await request("GET", ["models", "generic", "head.glb"], { optional: true })
      .then(({ body }) => body.arrayBuffer())
      .catch(() => {});
    if (!file || hasFile) return;
    hasFile = true;
    const surface = canvas.transferControlToOffscreen();
    painter.postMessage({ canvas: surface, file }, [surface, file]);
  }

  /** @param {Partial<Face>} [face] */
  function update({ pose, expression } = {}) {
    element.classList.toggle("following", Boolean(pose));
    if (!pose && look === AT_REST) return;
    look = AT_REST;
    if (pose) {
      const [x, y, z] = pose.position_mm;
      const shiftMm = [x, y].map((mm) => SWAY_MM * Math.tanh((2 * mm) / z));
      look = { ...pose.facing, roll: pose.roll, shiftMm, weights: expression ?? {} };
    }
    paint();
  }

  painter.onmessage = ({ data: canDraw }) => (element.hidden = !canDraw);
  watcher.observe(element);
  session.addEventListener("change", load, { signal: left });
  onLeave(left, () => {
    painter.terminate();
    watcher.disconnect();
  });
  load();
  return { element, update, load };
}
