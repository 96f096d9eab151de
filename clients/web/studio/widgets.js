/** The controls and messages that every view shares. */

import { find, h } from "./dom.js";

/** @import { Attributes, Child } from "./dom.js" */

const TOAST_MS = 6000;

/** @param {string} title @param {Child[]} children */
export function card(title, ...children) {
  return h("section", { class: "card", "aria-label": title }, h("h2", {}, title), ...children);
}

/** @param {Child[]} children */
export function row(...children) {
  return h("div", { class: "row" }, ...children);
}

/** @param {Child[]} children */
export function hint(...children) {
  return h("p", { class: "hint" }, ...children);
}

/** @param {string} label @param {HTMLElement} control */
export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/**
 * A button that ignores clicks until its action has finished.
 * @param {string} label
 * @param {() => unknown} action
 * @param {Attributes & {key?: string}} options `key` is its keyboard shortcut.
 */
export function button(label, action, { key, ...attributes } = {}) {
  const element = h("button", { type: "button", ...shortcut(key), ...attributes }, label);
  element.onclick = () => whileBusy(element, action);
  return element;
}

/**
 * @param {string} label
 * @param {string} accept
 * @param {(file: File) => unknown} action
 */
export function fileButton(label, accept, action) {
  const input = h("input", { type: "file", accept, hidden: true });
  const opener = button(label, () => input.click());
  input.onchange = () => {
    const file = input.files?.[0];
    input.value = ""; // or choosing the same file again would do nothing
    if (file) whileBusy(opener, () => action(file));
  };
  return h("span", { class: "contents" }, opener, input);
}

/** @param {HTMLElement} element @param {() => unknown} action */
async function whileBusy(element, action) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await action();
  } finally {
    element.ariaBusy = null;
  }
}

/**
 * @param {string} label
 * @param {string} key
 * @param {boolean} checked
 * @param {(on: boolean) => unknown} change
 */
export function toggle(label, key, checked, change) {
  const input = h("input", { type: "checkbox", role: "switch", checked, ...shortcut(key) });
  input.onchange = () => change(input.checked);
  const keycap = h("kbd", { "aria-hidden": true }, key);
  return Object.assign(h("label", { class: "toggle" }, input, label, keycap), { input });
}

/**
 * @param {[value: string, label: string][]} choices
 * @param {string} [chosen]
 * @param {Attributes} [attributes]
 */
export function select(choices, chosen, attributes) {
  const options = choices.map(([value, label]) =>
    h("option", { value, selected: value === chosen }, label),
  );
  const element = h("select", attributes, ...options);
  // Once a choice is made the arrow keys are the page's again, unless they are what made it.
  let isStepping = false;
  element.onkeydown = ({ key }) => (isStepping = /^(Arrow|Page|Home|End)/.test(key));
  element.onkeyup = () => (isStepping = false);
  element.addEventListener("change", () => isStepping || element.blur());
  return element;
}

/**
 * A box for a model's or a dataset's name.
 * @param {string} value
 */
export function nameInput(value) {
  const title = "A name cannot start with a dot or a space.";
  return h("input", { value, required: true, pattern: "[^.\\s].*", maxlength: 80, title });
}

/** @param {string | undefined} key */
function shortcut(key) {
  return { "aria-keyshortcuts": key, title: key && `Shortcut: ${key}` };
}

/**
 * False for keys that belong to a box, a dialog or the browser.
 * @param {KeyboardEvent} event
 */
export function isShortcut({ altKey, key, target }) {
  const taken = key.startsWith("Arrow") ? "select, input" : "input:not([type=range])";
  const isTaken = target instanceof Element && target.matches(`:is(${taken}):not([type=checkbox])`);
  return !altKey && !isTaken && !document.querySelector("dialog[open]");
}

/**
 * Presses the control whose shortcut was typed.
 * @param {KeyboardEvent} event
 */
export function pressShortcut(event) {
  if (!isShortcut(event)) return;
  const control = event.ctrlKey || event.metaKey ? `Control+${event.shiftKey ? "Shift+" : ""}` : "";
  const target = document.querySelector(
    `[aria-keyshortcuts="${CSS.escape(control + event.key)}" i]`,
  );
  if (!(target instanceof HTMLElement)) return;
  event.preventDefault();
  target.click();
}

/** @param {string} text @param {"good" | "bad"} tone */
export function toast(text, tone = "good") {
  const toasts = find("#toasts");
  if ([...toasts.children].some((shown) => shown.textContent === text)) return;
  const element = toasts.appendChild(h("p", { class: tone }, text));
  setTimeout(() => element.remove(), TOAST_MS);
}

/** @param {Blob} blob @param {string} name */
export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
