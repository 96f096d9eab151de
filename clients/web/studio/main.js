/** Starts the studio, and shows the view that the address names. */

import { fill, find, h } from "./dom.js";
import { current, link, refresh } from "./route.js";
import { correctView } from "./views/correct.js";
import { libraryView } from "./views/library.js";
import { liveView } from "./views/live.js";
import { recordView } from "./views/record.js";
import { trainView } from "./views/train.js";
import { button, card, pressShortcut, row, toast } from "./widgets.js";

const VIEWS = new Map([
  ["live", liveView],
  ["record", recordView],
  ["correct", correctView],
  ["train", trainView],
  ["library", libraryView],
]);

let visit = new AbortController();

async function showView() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const { view, params } = current();
  const name = VIEWS.has(view) ? view : "live";
  for (const tab of document.querySelectorAll("[data-views]")) {
    tab.ariaCurrent = tab.matches(`[data-views~=${name}]`) ? "page" : null;
  }
  const content = await VIEWS.get(name)?.(params, signal).catch(failure);
  if (!signal.aborted) fill(find("main"), content).focus({ preventScroll: true });
}

/** @param {Error} error */
function failure(error) {
  const library = h("a", { class: "button", href: link("library") }, "Open the library");
  const actions = row(button("Try again", refresh, { class: "primary" }), library);
  return h(
    "div",
    { class: "narrow" },
    card("This page could not be opened", h("p", { role: "alert" }, error.message), actions),
  );
}

function startTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  if (localStorage["facewire.theme"]) dataset.theme = localStorage["facewire.theme"];
  find("#theme").onclick = () => {
    dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
    localStorage["facewire.theme"] = dataset.theme;
  };
}

addEventListener("hashchange", showView);
addEventListener("keydown", pressShortcut);
// Actions simply throw, and their causes reach the user here.
addEventListener("unhandledrejection", (event) => toast(event.reason.message, "bad"));
startTheme();
showView();
