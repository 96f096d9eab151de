/** A dataset under correction: every change to it is saved, and can be undone. */

import { post } from "./outbox.js";

/**
 * @import { Point } from "../facewire.js"
 * @import { Dataset, Frame } from "./api.js"
 * @typedef {Pick<Frame, "points" | "hidden" | "confirmed">} Marks
 * @typedef {{frame: Frame, before: Marks, after: Marks}} Change
 */

export class Labels {
  /** @type {Change[]} */
  done = [];
  /** @type {Change[]} */
  undone = [];

  /** @param {Dataset} dataset */
  constructor(dataset) {
    this.dataset = dataset;
  }

  /** @param {Frame} frame @param {number} index @param {Point | null} point */
  place(frame, index, point) {
    this.change(frame, { points: frame.points.with(index, point) });
  }

  /**
   * Any change confirms its frame, even an empty one.
   * @param {Frame} frame
   * @param {Partial<Marks>} marks
   */
  change(frame, marks) {
    const { points, hidden, confirmed } = frame;
    const before = { points, hidden, confirmed };
    const after = { ...before, confirmed: true, ...marks };
    this.done.push({ frame, before, after });
    this.undone = [];
    this.#save(frame, after);
  }

  /** Returns the frame that changed. */
  undo() {
    return this.#replay(this.done, this.undone, "before");
  }

  redo() {
    return this.#replay(this.undone, this.done, "after");
  }

  /** @param {Change[]} from @param {Change[]} to @param {"before" | "after"} side */
  #replay(from, to, side) {
    const change = from.pop();
    if (!change) return undefined;
    to.push(change);
    this.#save(change.frame, change[side]);
    return change.frame;
  }

  /**
   * Sends only what differs, which spares another editor's work.
   * @param {Frame} frame
   * @param {Marks} marks
   */
  #save(frame, marks) {
    const { name, points: names } = this.dataset;
    /** @param {"points" | "hidden"} key */
    const changed = (key) =>
      Object.fromEntries(
        names.flatMap((point, i) =>
          marks[key][i] === frame[key][i] ? [] : [[point, marks[key][i]]],
        ),
      );
    const edit = {
      points: changed("points"),
      hidden: changed("hidden"),
      confirmed: marks.confirmed,
    };
    post(["datasets", name, "frames", frame.id], edit);
    Object.assign(frame, marks);
  }
}
