/** Starts the studio, and shows the view that the address names. */

import { declineAll } from "./dialogs.js";
import { fill, find, h } from "./dom.js";
import { flushQuietly } from "./outbox.js";
import { current, link, mayLeave, refresh } from "./route.js";
import { session, setToken, signIn, signInFromAddress, token } from "./session.js";
import { correctView } from "./views/correct.js";
import { libraryView } from "./views/library.js";
import { liveView } from "./views/live.js";
import { recordView } from "./views/record.js";
import { timelineView } from "./views/timeline.js";
import { trainView } from "./views/train.js";
import { button, card, pressShortcut, row, toast } from "./widgets.js";

const VIEWS = new Map([
  ["live", liveView],
  ["record", recordView],
  ["correct", correctView],
  ["train", trainView],
  ["library", libraryView],
  ["timeline", timelineView],
]);

let visit = new AbortController();
let turns = 0;

/** @param {HashChangeEvent} [event] */
async function showView(event) {
  signInFromAddress();
  declineAll();
  const turn = ++turns;
  const isAgreed = await mayLeave();
  if (turn !== turns) return;
  if (!isAgreed) return history.pushState(null, "", event?.oldURL);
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
  const actions = row(
    button("Try again", () => refresh(visit.signal), { class: "primary" }),
    library,
  );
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

function startSession() {
  const control = find("#session");
  const label = () => fill(control, token() ? "Sign out" : "Sign in");
  session.addEventListener("change", () => {
    label();
    if (token()) flushQuietly();
  });
  control.onclick = async () => {
    if (!token()) return signIn("");
    setToken("");
    refresh(visit.signal);
  };
  label();
}

/**
 * A tab of the view on show would open it afresh, and stop what it is doing.
 * @param {MouseEvent} event
 */
function stayPut(event) {
  const tab = /** @type {Element} */ (event.target).closest("a");
  const isPlain = !(event.ctrlKey || event.metaKey || event.shiftKey);
  if (tab && isPlain && current(tab.hash).view === current().view) event.preventDefault();
}

find(".top").addEventListener("click", stayPut);
addEventListener("hashchange", showView);
addEventListener("keydown", pressShortcut);
// Actions simply throw, and their causes reach the user here.
addEventListener("unhandledrejection", (event) => {
  if (event.reason.name === "AbortError")
    event.preventDefault(); // the user's own doing
  else toast(event.reason.message, "bad");
});
startTheme();
startSession();
showView();
flushQuietly();
