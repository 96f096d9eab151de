/** Live readings: how the stream is doing, and what the face is doing. */

import { h } from "./dom.js";
import { onLeave } from "./route.js";

/** @import { Face, FrameInfo } from "../types.js" */

const WINDOW_MS = 1000;

/**
 * A row of named figures.
 * @param {Record<string, string>} units
 */
export function figures(units) {
  const values = Object.keys(units).map(() => h("b", {}, "–"));
  const cells = Object.entries(units).map(([name, unit], i) =>
    h("div", { "data-figure": name }, h("dt", {}, name), h("dd", {}, values[i], unit)),
  );
  return {
    element: h("dl", { class: "figures" }, ...cells),
    /** @param {(string | undefined)[]} texts */
    show: (...texts) => values.forEach((value, i) => (value.textContent = texts[i] ?? "–")),
  };
}

/**
 * Frame rate, median delay and bandwidth over the last second.
 * @param {AbortSignal} left
 */
export function streamMeter(left) {
  const { element, show } = figures({ "Frame rate": " fps", Delay: " ms", Bandwidth: " kB/s" });
  /** @type {FrameInfo[]} */
  let frames = [];
  let since = performance.now();
  const timer = setInterval(() => {
    const elapsedMs = performance.now() - since;
    const delays = frames.map((frame) => frame.delayMs).sort((a, b) => a - b);
    const bytes = frames.reduce((sum, frame) => sum + frame.bytes, 0);
    const readings = [
      (1000 * frames.length) / elapsedMs,
      delays[delays.length >> 1],
      bytes / elapsedMs,
    ];
    show(...(frames.length ? readings.map((reading) => reading.toFixed(0)) : []));
    [frames, since] = [[], performance.now()];
  }, WINDOW_MS);
  onLeave(left, () => clearInterval(timer));
  return { element, count: (/** @type {FrameInfo} */ frame) => frames.push(frame) };
}

/** The head's pose, the gaze, and how far they can be trusted. */
export function faceMeter() {
  const head = figures({ Yaw: "°", Pitch: "°", Roll: "°", Distance: " cm" });
  const eyes = figures({ "Gaze yaw": "°", "Gaze pitch": "°", "Off camera": "°", Quality: "%" });
  const whole = (/** @type {number | undefined} */ value, scale = 1) =>
    value === undefined ? undefined : String(Math.round(scale * value));

  /** @param {Partial<Face>} [face] */
  function update({ pose, gaze, quality } = {}) {
    const distance = whole(pose?.position_mm[2], 0.1);
    head.show(whole(pose?.yaw), whole(pose?.pitch), whole(pose?.roll), distance);
    const offCamera = whole(gaze?.from_camera_deg);
    eyes.show(whole(gaze?.yaw), whole(gaze?.pitch), offCamera, whole(quality, 100));
  }
  return { element: h("div", { class: "stack" }, head.element, eyes.element), update };
}

/** @param {string} name @param {number} share 0 to 1. @param {string} [value] */
export function bar(name, share, value) {
  const element = h(
    "div",
    { class: "bar" },
    h("span", { title: name }, name),
    value && h("b", {}, value),
    h("i"),
  );
  element.style.setProperty("--share", String(share));
  return element;
}
