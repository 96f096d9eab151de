/** The four steps from a clip to a trained model. */

import { h } from "./dom.js";
import { link } from "./route.js";

/** @param {string} view The step on show. @param {string} [dataset] @param {string} [model] */
export function steps(view, dataset, model) {
  const links = {
    record: ["Record", link("record")],
    correct: ["Correct", dataset && link("correct", { dataset })],
    train: ["Train", dataset && link("train", { dataset })],
    live: ["Compare", dataset && model && compareLink(dataset, model)],
  };
  const items = Object.entries(links).map(([name, [label, href]]) =>
    h("a", { href: name !== view && href, "aria-current": name === view && "step" }, label),
  );
  return h(
    "nav",
    { class: "steps", "aria-label": "Steps" },
    ...items,
    dataset && h("span", {}, dataset),
  );
}

/** @param {string | undefined} dataset @param {string} model */
export function compareLink(dataset, model) {
  return link("live", { ...(dataset && { dataset }), model, compare: "true" });
}
