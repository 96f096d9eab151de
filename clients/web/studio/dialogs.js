/** Questions that wait for an answer. */

import { h } from "./dom.js";
import { button, field, hint, nameInput, row } from "./widgets.js";

/** @import { Child } from "./dom.js" */

const DOUBLE_CLICK_MS = 600;

/**
 * Tells whether the user agreed.
 * @param {string} title
 * @param {string} agree The label of the button that agrees.
 * @param {Child[]} children
 */
export function ask(title, agree, ...children) {
  return open(title, h("button", { class: "primary", value: "yes" }, agree), children);
}

/**
 * Asks before something that cannot be undone. The click or key that brought up the question
 * cannot answer it too, even if it comes twice.
 * @param {string} title
 * @param {string} agree
 * @param {string} loss What will be gone.
 */
export function warn(title, agree, loss) {
  const yes = h("button", { class: "primary danger", value: "yes", disabled: true }, agree);
  setTimeout(() => (yes.disabled = false), DOUBLE_CLICK_MS);
  return open(title, yes, [hint(loss)]);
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

export function declineAll() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/** @param {string} title @param {HTMLElement} yes @param {Child[]} children */
async function open(title, yes, children) {
  const cancel = button("Cancel", () => dialog.close());
  const form = h(
    "form",
    { method: "dialog", class: "stack" },
    h("h1", {}, title),
    ...children,
    row(yes, cancel),
  );
  form.addEventListener("click", ignoreRepeat, { capture: true });
  const dialog = document.body.appendChild(h("dialog", { "aria-label": title }, form));
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  dialog.remove();
  return dialog.returnValue === "yes";
}

/**
 * The second half of a double click was aimed at whatever was there before.
 * @param {MouseEvent} event
 */
function ignoreRepeat(event) {
  if (event.detail < 2) return;
  event.preventDefault();
  event.stopPropagation();
}
