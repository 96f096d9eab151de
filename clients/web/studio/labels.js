/**
 * A dataset under correction. What it holds is what the server has, and the edits that are on
 * their way there, from this tab or any other. This tab's edits can be undone.
 */

import { ApiError, getDataset } from "./api.js";
import { holdUp, isEmpty, markOf, post, watch } from "./outbox.js";

/**
 * @import { Dataset, Frame } from "./api.js"
 * @import { Edit, Mark, News } from "./outbox.js"
 */

export class Labels {
  /** @type {Edit[]} */
  done = [];
  /** @type {Edit[]} */
  undone = [];
  /** Why the last edit was refused, until the next is made. */
  refusal = "";
  /** Whether the dataset is gone, or has other frames or points than are held here. */
  isOutdated = false;

  #changed;
  #newsCount = 0;
  #inDoubt = false;

  /** @param {Dataset} dataset @param {() => void} changed @param {AbortSignal} left */
  constructor(dataset, changed, left) {
    this.dataset = dataset;
    this.#changed = () => left.aborted || changed();
    watch((news) => this.#hear(news), left);
    addEventListener("focus", () => this.reread(), { signal: left });
  }

  /** @returns {{state: "saved" | "saving" | "unsaved", why?: string}} */
  get status() {
    if (this.refusal) return { state: "unsaved", why: `An edit was not saved: ${this.refusal}` };
    if (isEmpty()) return { state: "saved" };
    return { state: "saving", why: holdUp && `Your edits wait in this browser. ${holdUp}` };
  }

  /**
   * Any change confirms its frame.
   * @param {Frame} frame
   * @param {number} index
   * @param {Partial<Mark>} parts
   */
  change(frame, index, parts) {
    const [name, was] = [this.dataset.points[index], markOf(frame, index)];
    const { at, hidden } = { ...was, ...parts };
    this.#make(frame, { [name]: was }, { [name]: { at, hidden: hidden && at !== null } });
  }

  /** @param {Frame} frame */
  confirm(frame) {
    if (!frame.confirmed) this.#make(frame, {}, {});
  }

  /** Returns the frame that changed. */
  undo() {
    return this.#reverse(this.done, this.undone);
  }

  redo() {
    return this.#reverse(this.undone, this.done);
  }

  /** @param {Frame} frame @param {Record<string, Mark>} from @param {Record<string, Mark>} to */
  #make(frame, from, to) {
    const edit = {
      dataset: { name: this.dataset.name, id: this.dataset.id },
      frame: frame.id,
      before: { marks: from, confirmed: frame.confirmed },
      after: { marks: to, confirmed: true },
    };
    this.done.push(edit);
    this.undone = [];
    post(edit);
  }

  /** @param {Edit[]} from @param {Edit[]} to */
  #reverse(from, to) {
    const edit = from.pop();
    if (!edit) return undefined;
    const reversed = { ...edit, before: edit.after, after: edit.before };
    to.push(reversed);
    post(reversed);
    return this.#frame(edit.frame);
  }

  /** @param {number} id */
  #frame(id) {
    return this.dataset.frames.find((frame) => frame.id === id);
  }

  /** @param {News} news */
  #hear({ edit, elsewhere, saved }) {
    this.#newsCount++;
    if (edit?.dataset.id === this.dataset.id) {
      if (edit.refusal || !elsewhere) this.refusal = edit.refusal ?? "";
      if (edit.refusal) this.#inDoubt = true;
      else this.#apply(edit);
      if (elsewhere && !edit.refusal) this.#forgetHistory(edit.frame);
    }
    const shown = saved?.dataset === this.dataset.id && this.#frame(saved.frame.id);
    if (shown && isEmpty() && labelsOf(shown) !== labelsOf(saved.frame)) this.#inDoubt = true;
    this.#changed();
    if (this.#inDoubt) this.reread();
  }

  /** @param {Edit} edit */
  #apply({ frame: id, after: { marks, confirmed } }) {
    const frame = this.#frame(id);
    if (!frame) return;
    frame.confirmed = confirmed;
    for (const [name, { at, hidden }] of Object.entries(marks)) {
      const index = this.dataset.points.indexOf(name);
      if (index >= 0) [frame.points[index], frame.hidden[index]] = [at, hidden];
    }
  }

  /**
   * Undoing would overwrite what was done elsewhere.
   * @param {number} id
   */
  #forgetHistory(id) {
    this.done = this.done.filter((edit) => edit.frame !== id);
    this.undone = this.undone.filter((edit) => edit.frame !== id);
  }

  /** Takes in what the server has, as soon as no edit is on its way there. */
  async reread() {
    this.#inDoubt = true;
    if (!isEmpty()) return;
    const newsCount = this.#newsCount;
    const fresh = await getDataset(this.dataset.name).catch((error) => {
      if (!(error instanceof ApiError && [404, 422].includes(error.status))) throw error;
    });
    if (newsCount !== this.#newsCount) return; // that news starts another reading
    this.#inDoubt = false;
    this.isOutdated = !fresh || makeUp(fresh) !== makeUp(this.dataset);
    if (fresh && !this.isOutdated) this.#take(fresh);
    this.#changed();
  }

  /** @param {Dataset} fresh */
  #take({ frames, ...rest }) {
    this.dataset.frames.forEach((frame, i) => {
      if (labelsOf(frame) !== labelsOf(frames[i])) this.#forgetHistory(frame.id);
      Object.assign(frame, frames[i]);
    });
    Object.assign(this.dataset, rest);
  }
}

/** @param {Dataset} dataset */
function makeUp({ id, points, frames }) {
  return JSON.stringify([id, points, frames.map((frame) => frame.id)]);
}

/** @param {Frame} frame */
function labelsOf({ points, hidden, confirmed }) {
  return JSON.stringify([points, hidden, confirmed]);
}
