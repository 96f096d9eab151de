/** Where the user is. It all lives in the address, so a reload comes back to the same place. */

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
 * @param {string} view
 * @param {Record<string, string>} [params]
 */
export function go(view, params) {
  history.pushState(null, "", link(view, params));
  refresh();
}

export function refresh() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function current() {
  const [view, query] = location.hash.slice(2).split("?");
  return { view, params: Object.fromEntries(new URLSearchParams(query)) };
}

/**
 * Notes a choice in the address, without opening the view again.
 * @param {Record<string, string>} changes
 */
export function remember(changes) {
  const { view, params } = current();
  history.replaceState(null, "", link(view || "live", { ...params, ...changes }));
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
