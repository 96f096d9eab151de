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
  return h("select", attributes, ...options);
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
export function isShortcut({ altKey, target }) {
  const typing = "dialog *, select, input:not([type=checkbox])";
  return !altKey && !(target instanceof Element && target.matches(typing));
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

/**
 * Asks in a dialog, and tells whether the user agreed.
 * @param {string} title
 * @param {string} agree The label of the button that agrees.
 * @param {Child[]} children
 * @returns {Promise<boolean>}
 */
export function ask(title, agree, ...children) {
  const buttons = row(
    h("button", { class: "primary", value: "yes" }, agree),
    button("Cancel", () => dialog.close()),
  );
  const form = h(
    "form",
    { method: "dialog", class: "stack" },
    h("h1", {}, title),
    ...children,
    buttons,
  );
  const dialog = document.body.appendChild(h("dialog", { "aria-label": title }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

/**
 * Asks for a name; undefined if the user declines.
 * @param {string} title
 * @param {string} agree
 * @param {string} name
 */
export async function askName(title, agree, name) {
  const input = nameInput(name);
  return (await ask(title, agree, field("Name", input))) ? input.value : undefined;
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
