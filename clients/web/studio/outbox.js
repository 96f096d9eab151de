/**
 * Label edits wait in localStorage until the server has them, so that neither a reload nor a lost
 * server loses one. All tabs share the queue, and any of them may send from its head.
 *
 * An edit says what its points were when the user saw them, and is stored only while they still
 * are. So it overwrites nothing unseen, and does no harm if it is sent twice, or late.
 */

import { ApiError, getDataset, send } from "./api.js";
import { toast } from "./widgets.js";

/**
 * @import { Point } from "../types.js"
 * @import { Dataset, Frame } from "./api.js"
 * @typedef {{at: Point | null, hidden: boolean}} Mark
 * @typedef {{marks: Record<string, Mark>, confirmed: boolean}} Side Marks, by their points' names.
 * @typedef {object} Edit
 * @property {{name: string, id: string}} dataset
 * @property {number} frame
 * @property {Side} before
 * @property {Side} after
 * @property {string} [refusal] Why it will never be stored.
 * @typedef {object} News
 * @property {Edit} [edit] It has just been posted, or refused.
 * @property {boolean} [elsewhere] By another tab.
 * @property {{dataset: string, frame: Frame}} [saved] What the server has after an edit.
 */

const PREFIX = "facewire.outbox.";
const RETRY_MS = 2000;
const CHANGED = 412;

const listeners = new EventTarget();
/** @type {Dataset | undefined} As the server last had it, which spares a request for each edit. */
let stored;
/** @type {Promise<void> | undefined} */
let flushing;
let retry = 0;
/** Why the waiting edits could not be sent at the last attempt. */
export let holdUp = "";

/** @param {(news: News) => void} listener Called at any change. @param {AbortSignal} signal */
export function watch(listener, signal) {
  const hear = (/** @type {any} */ event) => listener(event.detail);
  listeners.addEventListener("change", hear, { signal });
}

/** @param {News} detail */
function tell(detail) {
  listeners.dispatchEvent(new CustomEvent("change", { detail }));
}

addEventListener("storage", ({ key, newValue }) => {
  if (!key?.startsWith(PREFIX)) return;
  tell({ edit: JSON.parse(newValue ?? "null"), elsewhere: true });
  flushLater(); // in case that tab is closed first
});

function keys() {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .sort();
}

export const isEmpty = () => !keys().length;

/**
 * Each edit has a key of its own, so that two tabs cannot overwrite each other's.
 * @param {Edit} edit
 */
export function post(edit) {
  const last = parseInt(keys().at(-1)?.slice(PREFIX.length) ?? "0");
  const key = `${PREFIX}${Math.max(last + 1, Date.now())}.${Math.random()}`;
  localStorage.setItem(key, JSON.stringify(edit));
  tell({ edit });
  flushQuietly();
}

/** Sends every waiting edit, in order. If that fails it throws. */
export function flush() {
  return (flushing ??= sendAll().finally(() => (flushing = undefined)));
}

/** For callers that leave it to `holdUp` to say what went wrong. */
export const flushQuietly = () => flush().catch(() => {});

function flushLater() {
  clearTimeout(retry);
  retry = setTimeout(flushQuietly, RETRY_MS);
}

async function sendAll() {
  try {
    for (let key; (key = keys()[0]);) await sendOne(key);
  } catch (error) {
    holdUp = /** @type {Error} */ (error).message;
    tell({});
    if (error instanceof ApiError && error.mayPass) flushLater();
    throw error;
  }
}

/** @param {string} key */
async function sendOne(key) {
  const edit = JSON.parse(localStorage.getItem(key) ?? "null");
  const isWaiting = () => key in localStorage;
  /** @type {News} */
  let news = {};
  try {
    const frame = edit && !edit.refusal && (await store(edit, isWaiting));
    if (frame) news = { saved: { dataset: edit.dataset.id, frame } };
  } catch (error) {
    if (!(error instanceof ApiError) || error.mayPass || error.status === 401) throw error;
    if (isWaiting()) {
      news = { edit: { ...edit, refusal: error.message } };
      localStorage.setItem(key, JSON.stringify(news.edit)); // for the other tabs to hear
      toast(`An edit was not saved: ${error.message}`, "bad");
    }
  }
  localStorage.removeItem(key);
  holdUp = "";
  tell(news);
}

/**
 * @param {Edit} edit
 * @param {() => boolean} isWaiting False once another tab has dealt with it.
 */
async function store(edit, isWaiting) {
  let dataset = stored && !conflict(stored, edit) ? stored : undefined;
  while (true) {
    dataset ??= stored = await getDataset(edit.dataset.name);
    // Asked after the reading: while this edit waits, no later one is in what was read.
    if (!isWaiting()) return undefined;
    const cause = conflict(dataset, edit);
    if (cause) throw new ApiError(cause, CHANGED);
    try {
      return await patch(dataset, edit);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === CHANGED)) throw error;
      dataset = undefined;
    }
  }
}

/** @param {Dataset} dataset @param {Edit} edit */
function conflict({ id, points, frames }, edit) {
  if (id !== edit.dataset.id) return "the dataset has been replaced.";
  const frame = frames.find((each) => each.id === edit.frame);
  if (!frame) return "its frame has been removed.";
  for (const name of Object.keys(edit.after.marks)) {
    if (!points.includes(name)) return `“${name}” has been renamed or removed.`;
    const now = JSON.stringify(markOf(frame, points.indexOf(name)));
    if (![edit.before, edit.after].some(({ marks }) => JSON.stringify(marks[name]) === now))
      return `“${name}” was changed elsewhere first.`;
  }
}

/** @param {Dataset} dataset @param {Edit} edit */
async function patch({ name, frames }, { frame: id, after: { marks, confirmed } }) {
  const index = frames.findIndex((frame) => frame.id === id);
  const named = (/** @type {keyof Mark} */ part) =>
    Object.fromEntries(Object.entries(marks).map(([point, mark]) => [point, mark[part]]));
  const body = { points: named("at"), hidden: named("hidden"), confirmed };
  const expect = frames[index].etag;
  return (frames[index] = await send("PATCH", ["datasets", name, "frames", id], { body, expect }));
}

/** @param {Frame} frame @param {number} index @returns {Mark} */
export function markOf({ points, hidden }, index) {
  return { at: points[index], hidden: hidden[index] };
}
