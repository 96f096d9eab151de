/**
 * Where the user is. It all lives in the address, so a reload comes back to the same place.
 *
 * A view's `left` signal fires when the user leaves it. Whatever moves the user takes that signal,
 * so that work which ends late cannot disturb the view that is open by then.
 */

import { warn } from "./dialogs.js";

/**
 * @typedef {Record<string, string | undefined>} Params
 * @typedef {(params: Params, left: AbortSignal) => Promise<HTMLElement>} View
 */

/** @param {string} view @param {Record<string, string>} [params] */
export function link(view, params) {
  return `#/${view}?${new URLSearchParams(params)}`;
}

/**
 * Opens a view afresh, even the one on show.
 * @param {AbortSignal} left
 * @param {string} view
 * @param {Record<string, string>} [params]
 */
export function go(left, view, params) {
  if (!left.aborted) history.pushState(null, "", link(view, params));
  refresh(left);
}

/** @param {AbortSignal} left */
export function refresh(left) {
  if (!left.aborted) dispatchEvent(new HashChangeEvent("hashchange", { oldURL: location.href }));
}

export function current(hash = location.hash) {
  const [view, query] = hash.slice(2).split("?");
  return { view: view || "live", params: Object.fromEntries(new URLSearchParams(query)) };
}

/**
 * Notes a choice in the address, without opening the view again. Undefined takes one out.
 * @param {AbortSignal} left
 * @param {Params} changes
 */
export function remember(left, changes) {
  const { view, params } = current();
  const kept = Object.entries({ ...params, ...changes }).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, value]],
  );
  if (!left.aborted) history.replaceState(null, "", link(view, Object.fromEntries(kept)));
}

/**
 * Runs `action` when the user leaves the view, or now if they have.
 * @param {AbortSignal} left
 * @param {() => unknown} action
 */
export function onLeave(left, action) {
  if (left.aborted) action();
  else left.addEventListener("abort", action);
}

/** @type {(() => string | undefined) | undefined} */
let atStake;

/**
 * Has the user asked before they leave the view or the page, whenever `loss` names something.
 * @param {AbortSignal} left
 * @param {() => string | undefined} loss
 */
export function guard(left, loss) {
  if (left.aborted) return;
  atStake = loss;
  onLeave(left, () => (atStake = undefined));
  addEventListener("beforeunload", (event) => loss() && event.preventDefault(), { signal: left });
}

export async function mayLeave() {
  const loss = atStake?.();
  return !loss || warn("Leave this page?", "Leave", loss);
}
