/** Live readings: how the stream is doing, and what the face is doing. */

import { fill, h } from "./dom.js";
import { onLeave } from "./route.js";
import { hint } from "./widgets.js";

/** @import { Face, FrameInfo } from "../facewire.js" */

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

export function poseMeter() {
  const { element, show } = figures({ Yaw: " deg", Pitch: " deg", Roll: " deg", Distance: " cm" });
  /** @param {Face} [face] */
  function update({ pose } = /** @type {Face} */ ({})) {
    const readings = pose ? [pose.yaw, pose.pitch, pose.roll, pose.position_mm[2] / 10] : [];
    show(...readings.map((reading) => String(Math.round(reading))));
  }
  return { element, update };
}

export function expressionMeter() {
  const element = h("div", { class: "bars" }, hint("Expressions show here once tracking starts."));
  /** @type {[string, HTMLElement][]} */
  let bars = [];
  return {
    element,
    /** @param {string[]} names */
    list(names) {
      const rows = names.toSorted().map((name) => bar(name, 0));
      bars = names.toSorted().map((name, i) => [name, rows[i]]);
      fill(element, ...rows, !names.length && hint("This model does not measure expression."));
    },
    /** @param {Face} [face] */
    update(face) {
      for (const [name, row] of bars)
        row.style.setProperty("--share", (face?.expression?.[name] ?? 0).toFixed(2));
    },
  };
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
