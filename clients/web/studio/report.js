/** What a training run or a search found. */

import { h, svg } from "./dom.js";
import { dots, lines, path } from "./drawing.js";
import { bar, figures } from "./meters.js";
import { link } from "./route.js";
import { counted, hint } from "./widgets.js";

/**
 * @import { Point } from "../types.js"
 * @import { Generation, Report } from "./api.js"
 */

const PLOT = { width: 420, height: 190, left: 52, right: 408, top: 12, bottom: 150 };
const WORST_POINTS = 8;
const ABOUT_ERRORS =
  "The error on frames left out of training, in percent of the distance between the outer eye " +
  "corners. Labels that you left as suggested favour generic, which made them.";

/**
 * The cost of every candidate, and the best so far, by generation.
 * @param {Generation[]} generations
 */
export function plot(generations) {
  const { width, height, left, right, top, bottom } = PLOT;
  const costs = generations.flatMap((each) => [
    each.best_cost,
    ...each.costs.filter((cost) => cost !== null),
  ]);
  const [low, high] = [0.98 * Math.min(...costs), 1.02 * Math.max(...costs) || 1];
  const x = (/** @type {number} */ index) =>
    left + ((index + 0.5) / generations.length) * (right - left);
  const y = (/** @type {number} */ cost) => bottom - ((cost - low) / (high - low)) * (bottom - top);
  /** @type {(index: number, cost: number | null) => Point | null} */
  const at = (index, cost) => (cost === null ? null : [x(index), y(cost)]);

  const best = generations.map((each, i) => at(i, each.best_cost));
  const levels = [low, (low + high) / 2, high].flatMap((cost) => [
    path("grid", `M${left},${y(cost)}H${right}`),
    svg("text", { x: left - 8, y: y(cost) + 4, "text-anchor": "end" }, cost.toPrecision(3)),
  ]);
  const stride = Math.ceil(generations.length / 10);
  const ticks = generations.map(
    (each, i) =>
      i % stride === 0 && svg("text", { x: x(i), y: bottom + 16 }, String(each.generation)),
  );
  const chart = svg(
    "svg",
    {
      class: "plot",
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": "Cost by generation",
    },
    ...levels,
    ...ticks,
    svg("text", { x: (left + right) / 2, y: height - 6 }, "Generation"),
    path(
      "candidates",
      dots(generations.flatMap((each, i) => each.costs.map((cost) => at(i, cost)))),
    ),
    path("best", lines(best, [[...best.keys()]])),
    path("best ends", dots(best)),
  );
  return h(
    "figure",
    { class: "stack" },
    h("h2", {}, "Search"),
    chart,
    hint("Each dot is a candidate’s cost, and the line is the best so far. Lower is better."),
  );
}

/** @param {Report} report */
export function searchOutcome({ candidates_run, improved, start_cost = 0, best_cost = 0 }) {
  if (candidates_run === undefined) return null;
  const gain = improved
    ? `The best took the cost from ${start_cost.toPrecision(3)} to ${best_cost.toPrecision(3)}.`
    : "It gained nothing, so this model has the default settings. A longer search may do better.";
  return h("p", {}, `The search tried ${counted(candidates_run, "candidate")}. ${gain}`);
}

/** @param {Report} report @param {string} [dataset] Without it, frames are not linked. */
export function summary(report, dataset) {
  const { points = {}, suspect_frames = [], unused_frames = [] } = report;
  // Generic has no error for points that it does not know.
  const errors = figures({ "Your model": "%", ...("generic_error" in report && { Generic: "%" }) });
  errors.show(report.left_out_error?.toFixed(2), report.generic_error?.toFixed(2));
  const worst = Object.entries(points)
    .filter(([, error]) => error !== null)
    .sort((a, b) => b[1] - a[1])
    .slice(0, WORST_POINTS);
  const bars = worst.map(([name, error]) => bar(name, error / worst[0][1], error.toFixed(1)));

  /** @param {string} frame */
  const frameLink = (frame, point = "") =>
    dataset
      ? h("a", { class: "button", href: link("correct", { dataset, frame, point }) }, frame)
      : h("span", { class: "badge" }, frame);
  const suspects = suspect_frames.map(({ name, points }) => frameLink(name, points[0]));
  const unused = unused_frames.map((name) => frameLink(name));
  return [
    errors.element,
    hint(ABOUT_ERRORS),
    section("Hardest points", "bars", bars),
    section("Frames whose labels look wrong", "row", suspects),
    section("Frames that could not be used", "row", unused),
  ];
}

/** @param {string} title @param {string} layout @param {HTMLElement[]} items */
function section(title, layout, items) {
  if (!items.length) return null;
  return h("div", { class: "stack" }, h("h2", {}, title), h("div", { class: layout }, ...items));
}
