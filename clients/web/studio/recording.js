/** A button that gathers one unbroken run of results, and saves it as JSON Lines. */

import { onLeave } from "./route.js";
import { button, counted, saveFile, toast } from "./widgets.js";

/** @import { Result } from "../types.js" */

/** @param {AbortSignal} left */
export function resultRecorder(left) {
  /** @type {string[] | undefined} */
  let lines;
  let lastMs = -Infinity;
  const element = button("Record results", () => (lines ? finish() : start()), { key: "R" });

  function start() {
    [lines, lastMs] = [[], -Infinity];
    Object.assign(element, { textContent: "Save recording", className: "recording" });
  }

  /** @param {string} [why] If it is not the user who ends it. */
  function finish(why) {
    if (!lines) return;
    if (lines.length) saveFile(new Blob(lines), "facewire-results.jsonl");
    const ending = why ? `The recording ended because ${why}.` : "The recording has ended.";
    toast(`${ending} It has ${counted(lines.length, "result")}.`, lines.length ? "good" : "bad");
    lines = undefined;
    Object.assign(element, { textContent: "Record results", className: "" });
  }

  /** @param {Result} result */
  function add({ time_ms, faces }) {
    if (time_ms < lastMs) finish("the video jumped");
    if (!lines || time_ms === lastMs) return; // a paused frame may be tracked again
    lastMs = time_ms;
    const kept = faces.map(({ mask, ...face }) => face);
    lines.push(
      `${JSON.stringify({ type: "result", frame: lines.length, time_ms, faces: kept })}\n`,
    );
  }

  addEventListener("beforeunload", (event) => lines && event.preventDefault(), { signal: left });
  onLeave(left, () => finish("you left the page"));
  return { element, add, finish };
}
