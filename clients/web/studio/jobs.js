/** Following jobs as they run. */

import { ApiError, send } from "./api.js";
import { h } from "./dom.js";
import { button, hint, row, toast } from "./widgets.js";

/** @import { Job } from "./api.js" */

const POLL_MS = 700;

/** @param {Job} job */
export function isActive({ state }) {
  return state === "queued" || state === "running";
}

/**
 * Shows what `load` gives whenever it changes, until `show` returns false or the user leaves.
 * A lost server is reported and waited for, as jobs outlive a restart.
 * @template T
 * @param {() => Promise<T>} load
 * @param {(value: T) => boolean} show
 * @param {AbortSignal} left
 */
export async function poll(load, show, left, shown = "") {
  let again = true;
  try {
    const value = await load();
    if (left.aborted || JSON.stringify(value) === shown) return;
    shown = JSON.stringify(value);
    again = show(value);
  } catch (error) {
    again = error instanceof ApiError && error.mayPass;
    throw error;
  } finally {
    if (again) setTimeout(() => left.aborted || poll(load, show, left, shown), POLL_MS);
  }
}

/**
 * Shows a job until it ends.
 * @param {Job} job
 * @param {(job: Job) => void} show
 * @param {AbortSignal} left
 */
export function follow({ id }, show, left) {
  return poll(
    () => send("GET", ["jobs", id]),
    (job) => {
      show(job);
      return isActive(job);
    },
    left,
  );
}

/** @param {string} id */
export function cancelButton(id) {
  return button("Cancel", async () => {
    const { state } = await send("POST", ["jobs", id, "cancel"]);
    if (state !== "cancelled") toast("It was too late to cancel that job.", "bad");
  });
}

/**
 * A job's progress bar, its present step and a way to cancel it.
 * @param {Job} job
 */
export function progressOf({ id }) {
  const [bar, step] = [h("progress", { "aria-label": "Progress" }), hint()];
  const cancel = cancelButton(id);
  return {
    element: h("div", { class: "stack" }, bar, row(step, h("span", { class: "spacer" }), cancel)),
    /** @param {Job} job */
    update(job) {
      if (job.progress) bar.value = job.progress;
      step.textContent = job.state === "queued" ? "Waiting for a worker…" : job.step;
    },
  };
}

/** @param {Job} job */
export function outcome({ state, error }) {
  return error ? `The job failed: ${error}` : `The job was ${state}.`;
}
