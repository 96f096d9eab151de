/** One frame's picture and points: zoom, pan, pick, drag and nudge. */

import { fill, set, svg } from "./dom.js";
import { bounds, dots, drawShape, path, pictureBox } from "./drawing.js";

/**
 * @import { Point } from "../types.js"
 * @import { Frame } from "./api.js"
 */

const REACH_PX = { mouse: 12, finger: 24 };
const CLICK_PX = 3;
const NUDGE_PX = { fine: 0.25, coarse: 2 };
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * The square that shows a frame's face with a margin.
 * @param {Frame} frame
 */
export function faceView({ points, width, height }) {
  const box = bounds(points);
  if (!box) return { x: width / 2, y: height / 2, size: Math.max(width, height) };
  return { ...box, size: Math.max(1.35 * box.size, Math.min(width, height) / 4) };
}

/** @param {{x: number, y: number, size: number}} view */
export function viewBox({ x, y, size }) {
  return `${x - size / 2} ${y - size / 2} ${size} ${size}`;
}

export class Editor {
  #picture = svg("image");
  #marks = svg("g");
  element = svg(
    "svg",
    { class: "drawing editor", tabindex: 0, role: "application", "aria-label": "Frame editor" },
    this.#picture,
    this.#marks,
  );

  #frame;
  #outlines;
  #on;
  #selected = 0;
  #view;
  /** @type {Map<number, PointerEvent>} The latest event of each pointer that is down. */
  #pointers = new Map();
  /** @type {{from: PointerEvent, grabbed: boolean, moved: boolean, to?: Point} | undefined} */
  #drag;

  /**
   * @param {Frame} frame
   * @param {number[][]} outlines
   * @param {{pick: (index: number) => void, place: (point: Point) => void}} on
   */
  constructor(frame, outlines, on) {
    this.#frame = frame;
    this.#outlines = outlines;
    this.#on = on;
    this.#view = faceView(frame);
    this.fit();
    this.element.onpointerdown = (event) => this.#press(event);
    this.element.onpointermove = (event) => this.#move(event);
    this.element.onpointerup = this.element.onpointercancel = (event) => this.#release(event);
    this.element.onwheel = (event) => {
      event.preventDefault();
      this.zoom(1.002 ** -event.deltaY, this.#locate(event));
    };
  }

  /** @param {Frame} frame @param {string | undefined} pictureUrl @param {number} selected */
  show(frame, pictureUrl, selected) {
    const isNew = frame !== this.#frame;
    [this.#frame, this.#selected] = [frame, selected];
    if (isNew) this.fit();
    set(this.#picture, { ...pictureBox(frame), href: pictureUrl });
    const dragged = this.#drag?.to;
    this.#draw(dragged ? frame.points.with(selected, dragged) : frame.points);
  }

  fit() {
    this.#look(faceView(this.#frame));
  }

  /** @param {number} factor @param {Point | null} about The place that stays still. */
  zoom(factor, about = this.#frame.points[this.#selected]) {
    const { x, y, size } = this.#view;
    const [stillX, stillY] = about ?? [x, y];
    const largest = 2 * Math.max(this.#frame.width, this.#frame.height);
    const shrink = Math.min(Math.max(size / factor, 12), largest) / size;
    this.#look({
      x: stillX + (x - stillX) * shrink,
      y: stillY + (y - stillY) * shrink,
      size: size * shrink,
    });
  }

  /** @param {{x: number, y: number, size: number}} view */
  #look(view) {
    this.#view = view;
    set(this.element, { viewBox: viewBox(view) });
  }

  /** @param {Frame["points"]} points */
  #draw(points) {
    const ring = path("selected", dots([points[this.#selected]]));
    fill(this.#marks, ring, ...drawShape(points, this.#frame.hidden, this.#outlines));
  }

  /** @param {MouseEvent} event @returns {Point} */
  #locate({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
      this.element.getScreenCTM()?.inverse(),
    );
    return [x, y];
  }

  /**
   * How far a pointer went, in the frame's pixels.
   * @param {MouseEvent} from
   * @param {MouseEvent} to
   * @returns {Point}
   */
  #shift(from, to) {
    const [[x0, y0], [x1, y1]] = [this.#locate(from), this.#locate(to)];
    return [x1 - x0, y1 - y0];
  }

  /**
   * The point within reach, or -1. Of points that coincide, the selected one wins.
   * @param {PointerEvent} event
   */
  #pointUnder(event) {
    const [x, y] = this.#locate(event);
    const scale = this.element.getScreenCTM()?.a ?? 1;
    const distances = this.#frame.points.map((point, i) =>
      point
        ? scale * Math.hypot(point[0] - x, point[1] - y) - (i === this.#selected ? CLICK_PX : 0)
        : Infinity,
    );
    const nearest = Math.min(...distances);
    return nearest < REACH_PX[event.pointerType === "touch" ? "finger" : "mouse"]
      ? distances.indexOf(nearest)
      : -1;
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0) return;
    this.element.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
    const alone = this.#pointers.size === 1;
    // While the selected point has no place, a click gives it one, however near another is.
    const index = alone && this.#frame.points[this.#selected] ? this.#pointUnder(event) : -1;
    this.#drag = alone ? { from: event, grabbed: index >= 0, moved: false } : undefined;
    if (index >= 0) this.#on.pick(index);
    else this.#draw(this.#frame.points);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) return;
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (other) return this.zoom(gap(event, other) / gap(last, other) || 1, this.#locate(other));
    const drag = this.#drag;
    if (!drag || !(drag.moved ||= gap(event, drag.from) > CLICK_PX)) return;
    const point = this.#frame.points[this.#selected];
    if (drag.grabbed && point) {
      drag.to = moved(point, this.#shift(drag.from, event));
      this.#draw(this.#frame.points.with(this.#selected, drag.to));
    } else {
      const [dx, dy] = this.#shift(last, event);
      this.#look({ ...this.#view, x: this.#view.x - dx, y: this.#view.y - dy });
    }
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const drag = this.#drag;
    this.#drag = undefined;
    this.#pointers.delete(event.pointerId);
    if (drag?.to) this.#on.place(drag.to);
    else if (drag && !drag.moved && !this.#frame.points[this.#selected])
      this.#on.place(moved(this.#locate(event), [0, 0]));
  }

  /**
   * Moves the selected point if the key is an arrow.
   * @param {KeyboardEvent} event
   */
  nudge(event) {
    if (!(event.key in ARROWS) || event.metaKey) return;
    event.preventDefault();
    const step = event.shiftKey ? NUDGE_PX.coarse : NUDGE_PX.fine;
    const [dx, dy] = ARROWS[event.key];
    const point = this.#frame.points[this.#selected] ?? [this.#view.x, this.#view.y];
    this.#on.place(moved(point, [dx * step, dy * step]));
  }
}

/** @param {MouseEvent} a @param {MouseEvent} b */
function gap(a, b) {
  return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
}

/**
 * Rounded to a hundredth of a pixel.
 * @param {Point} point
 * @param {Point} by
 * @returns {Point}
 */
function moved([x, y], [dx, dy]) {
  return [Math.round(100 * (x + dx)) / 100, Math.round(100 * (y + dy)) / 100];
}
