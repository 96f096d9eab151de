/** Adding, renaming and removing a dataset's points and frames. These ask, and cannot be undone. */

import { send } from "./api.js";
import { askName, warn } from "./dialogs.js";
import { flush } from "./outbox.js";
import { refresh, remember } from "./route.js";

/**
 * @import { Frame, Path } from "./api.js"
 * @import { Labels } from "./labels.js"
 */

/**
 * @param {Labels} labels
 * @param {() => {frame: Frame, point: string}} chosen What the editor has selected.
 * @param {AbortSignal} left
 */
export function restructuring(labels, chosen, left) {
  const { dataset } = labels;

  /** Brings the page up to date, so that a question is asked about what the server has. */
  async function catchUp() {
    await flush();
    await labels.reread();
    left.throwIfAborted();
    if (labels.isOutdated) throw new DOMException("", "AbortError");
    return { datasetEtag: dataset.etag, frameEtag: chosen().frame.etag };
  }

  /**
   * A change to the dataset's make-up, after which it is opened again.
   * @param {string} method
   * @param {Path} path
   * @param {import("./api.js").Request} request
   * @param {import("./route.js").Params} next What to show then.
   */
  async function restructure(method, path, request, next) {
    await send(method, ["datasets", dataset.name, ...path], request).catch((error) => {
      labels.reread();
      throw error;
    });
    remember(left, next);
    refresh(left);
  }

  async function addPoint() {
    const { datasetEtag: expect } = await catchUp();
    const point = await askName("Add a point of your own", "Add", "");
    if (point)
      await restructure("PATCH", ["points"], { body: { add: [point] }, expect }, { point });
  }

  async function renamePoint() {
    const { datasetEtag: expect } = await catchUp();
    const point = await askName("Rename this point", "Rename", chosen().point);
    const body = { rename: { [chosen().point]: point } };
    if (point) await restructure("PATCH", ["points"], { body, expect }, { point });
  }

  async function removePoint() {
    const { datasetEtag: expect } = await catchUp();
    const body = { remove: [chosen().point] };
    const loss = "It goes from every frame, and this cannot be undone.";
    if (await warn(`Remove “${chosen().point}”?`, "Remove", loss))
      await restructure("PATCH", ["points"], { body, expect }, { point: undefined });
  }

  async function removeFrame() {
    const { frameEtag: expect } = await catchUp();
    const loss = "Its picture and points go, and this cannot be undone.";
    if (await warn("Remove this frame?", "Remove", loss))
      await restructure("DELETE", ["frames", chosen().frame.id], { expect }, { frame: undefined });
  }

  return { addPoint, renamePoint, removePoint, removeFrame };
}
