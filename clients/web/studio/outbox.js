/**
 * Label edits wait in localStorage until the server has them, so that neither a reload nor a lost
 * server loses one. An edit is safe to send twice.
 */

import { ApiError, send } from "./api.js";
import { toast } from "./widgets.js";

const PREFIX = "facewire.edit.";
const RETRY_MS = 2000;
const HOPELESS = [404, 413, 422];

/** Fires "change" when `waiting()` may have changed. */
export const outbox = new EventTarget();

let stamp = 0;
/** @type {Promise<void> | undefined} */
let flushing;
let retry = 0;

/** Each edit has a key of its own, so that two tabs cannot overwrite each other's. */
export function waiting() {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .sort();
}

/** @param {import("./api.js").Path} path @param {object} edit */
export function post(path, edit) {
  stamp = Math.max(stamp + 1, Date.now());
  localStorage.setItem(`${PREFIX}${stamp}.${Math.random()}`, JSON.stringify({ path, edit }));
  outbox.dispatchEvent(new Event("change"));
  flush();
}

/** Sends every waiting edit, in order. If that fails it throws, and tries again later. */
export function flush() {
  flushing ??= sendAll().finally(() => {
    flushing = undefined;
    clearTimeout(retry);
    if (waiting().length) retry = setTimeout(flush, RETRY_MS);
  });
  return flushing;
}

async function sendAll() {
  for (let key; (key = waiting()[0]);) {
    const { path, edit } = JSON.parse(localStorage[key]);
    await send("PATCH", path, edit).catch((error) => {
      if (!(error instanceof ApiError && HOPELESS.includes(error.status))) throw error;
      toast(`An edit could not be saved: ${error.message}`, "bad");
    });
    localStorage.removeItem(key);
    outbox.dispatchEvent(new Event("change"));
  }
}
