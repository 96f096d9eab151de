/** Tracks a source with one model, and draws its faces and its troubles over the picture. */

import { FaceStream } from "../facewire.js";
import { SERVER_LOST, token } from "./api.js";
import { fill, h, set, svg } from "./dom.js";
import { bounds, drawAxes, drawShape, edgesOf, lines, path, pictureBox } from "./drawing.js";

/** @import { Face, Options, Ready } from "../facewire.js" */

const NO_FACE = "No face found. Face the camera, come closer, and light your face from the front.";

export class Overlay {
  /** @type {FaceStream | undefined} */
  stream;
  layers = { points: true, mask: false, axes: false };

  #drawing = svg("svg", { class: "drawing", "aria-hidden": true });
  #notice = h("p", { class: "notice", role: "status" });
  #label = h("span", { class: "tag" });
  #repaint = 0;
  /** @type {Ready | undefined} */
  #ready;
  /** @type {number[][]} */
  #maskEdges = [];
  /** @type {Face[]} */
  #faces = [];

  /** @param {HTMLElement} picture The element that shows the source. */
  constructor(picture) {
    this.element = h("div", { class: "pane" }, picture, this.#drawing, this.#label, this.#notice);
  }

  /** @param {HTMLVideoElement | MediaStream} source @param {Options} options */
  start(source, options) {
    this.stop();
    this.#label.textContent = options.model ?? "";
    this.#say("Connecting…");
    let problem = "";
    this.stream = new FaceStream(source, {
      ...options,
      token: token(),
      onReady: (ready) => {
        this.#ready = ready;
        this.#maskEdges = edgesOf(ready.mask_triangles);
        problem = "";
        this.#say("");
        options.onReady?.(ready);
      },
      onResult: (result, frame) => {
        set(this.#drawing, { viewBox: Object.values(pictureBox(frame)).join(" ") });
        problem = "";
        this.draw(result.faces);
        this.#say(result.faces.length ? "" : NO_FACE);
        options.onResult?.(result, frame);
      },
      onError: ({ message }) => this.#say((problem = message)),
      onState: (state) => {
        if (state !== "reconnecting") return;
        this.draw([]);
        this.#say(`${problem || SERVER_LOST} Reconnecting…`);
      },
    });
  }

  stop() {
    this.stream?.close();
    this.stream = undefined;
    this.#label.textContent = "";
    this.#say("");
    this.draw([]);
  }

  draw(faces = this.#faces) {
    this.#faces = faces;
    cancelAnimationFrame(this.#repaint);
    this.#repaint = requestAnimationFrame(() =>
      fill(this.#drawing, ...faces.flatMap((face) => this.#pathsOf(face))),
    );
  }

  /** @param {Face} face */
  #pathsOf({ points, visibility = [], mask, pose }) {
    const { points: names = [], outlines = [] } = this.#ready ?? {};
    const box = bounds(mask ?? points) ?? { x: 0, y: 0, size: 0 };
    const nose = points[names.indexOf("nose_tip")] ?? [box.x, box.y];
    const hidden = visibility.map((share) => share < 0.5);
    return [
      this.layers.mask && mask ? path("mask", lines(mask, this.#maskEdges)) : [],
      this.layers.points ? drawShape(points, hidden, outlines) : [],
      this.layers.axes && pose ? drawAxes(pose, nose, 0.45 * box.size) : [],
    ].flat();
  }

  /** @param {string} text */
  #say(text) {
    if (this.#notice.textContent !== text) this.#notice.textContent = text;
  }
}
