/** Tracks a source with one model, and shows each result on the frame that it came from. */

import { FaceStream } from "../facewire.js";
import { SERVER_LOST, serverUrl } from "./api.js";
import { fill, h, set, svg } from "./dom.js";
import * as drawing from "./drawing.js";
import { session, signIn, token } from "./session.js";

/**
 * @import { Face, FrameInfo, Options, Problem, Ready, Result } from "../types.js"
 * @typedef {Options & {onFaces?: (faces: Face[]) => void}} Settings `onFaces` gets those on show.
 */

const NO_FACE = "No face found. Face the camera, come closer, and light your face from the front.";
const COMPILING = "The server is compiling for its processor. Only its first start takes so long.";
const SILENT = "The server is not answering…";
const CHECK_MS = 500;
const STALE_MS = 1500;

export class Overlay {
  /** @type {FaceStream | undefined} */
  stream;
  layers = { points: true, eyes: false, mask: false, axes: false };

  #picture = h("canvas", { hidden: true });
  #drawing = svg("svg", { class: "drawing", "aria-hidden": true });
  #notice = h("p", { class: "notice", role: "status" });
  #label = h("span", { class: "tag" });
  #running = new AbortController();
  #repaint = 0;
  /** @type {Settings} */
  #settings = {};
  /** @type {Ready | undefined} */
  #ready;
  /** @type {number[][]} */
  #maskEdges = [];
  /** @type {Face[]} */
  #faces = [];
  /** The server's last complaint, until it sends a result. */
  #problem = "";
  #isRefused = false;

  /** @param {HTMLElement} [backdrop] Shows while there is no result. */
  constructor(backdrop) {
    const parts = [this.#picture, this.#drawing, this.#label, this.#notice];
    this.element = h("div", { class: "pane" }, backdrop, ...parts);
  }

  /** @param {HTMLVideoElement | MediaStream} source @param {Settings} settings */
  start(source, settings) {
    this.stop();
    const { signal } = (this.#running = new AbortController());
    this.#settings = settings;
    this.#label.textContent = settings.model ?? "";
    this.#say("Connecting…");
    let sentToken = "";
    const stream = (this.stream = new FaceStream(source, {
      ...settings,
      pictures: true,
      token: () => (sentToken = token()),
      onReady: (ready) => this.#onReady(ready),
      onResult: (result, frame) => this.#onResult(result, frame),
      onError: (problem) => {
        this.#onError(problem);
        if (problem.code === "unauthorized") signIn(sentToken).then(resume);
      },
      onState: (state) => {
        if (state === "reconnecting") this.#sayReconnecting();
        if (state === "closed") this.#blank(this.#problem);
        settings.onState?.(state);
      },
    }));
    const resume = () => {
      if (!signal.aborted && this.#isRefused && token() !== sentToken)
        this.start(source, { ...settings, neutral: stream.neutral });
    };
    session.addEventListener("change", resume, { signal });
    this.#watch(stream, signal);
  }

  stop() {
    this.#running.abort();
    this.#problem = this.#label.textContent = "";
    this.#isRefused = false;
    this.stream?.close();
    this.stream = undefined;
    this.#blank("");
  }

  /** Draws the faces on show again, as after a change of `layers`. */
  draw() {
    cancelAnimationFrame(this.#repaint);
    this.#repaint = requestAnimationFrame(() =>
      fill(this.#drawing, ...this.#faces.flatMap((face) => this.#pathsOf(face))),
    );
  }

  /** @param {Ready} ready */
  #onReady(ready) {
    this.#ready = ready;
    this.#maskEdges = drawing.edgesOf(ready.mask_triangles);
    this.#say((this.#problem = ""));
    this.#settings.onReady?.(ready);
  }

  /** @param {Result} result @param {FrameInfo} frame */
  #onResult(result, frame) {
    const { width, height, picture = null } = frame;
    if (this.#picture.width !== width || this.#picture.height !== height)
      set(this.#picture, { width, height });
    this.#picture.getContext("bitmaprenderer")?.transferFromImageBitmap(picture);
    this.#picture.hidden = false;
    set(this.#drawing, { viewBox: Object.values(drawing.pictureBox(frame)).join(" ") });
    this.#problem = "";
    this.#show(result.faces, result.faces.length ? "" : NO_FACE);
    this.#settings.onResult?.(result, frame);
  }

  /** @param {Problem} problem */
  #onError(problem) {
    this.#isRefused = problem.code === "unauthorized";
    if (this.#isRefused) this.#problem = "Sign in to track with this model.";
    else this.#problem = problem.code === "cannot_connect" ? "" : problem.message;
    if (this.stream?.state === "reconnecting") this.#sayReconnecting();
    else this.#blank(this.#problem);
    this.#settings.onError?.(problem);
  }

  #sayReconnecting() {
    this.#blank(`${this.#problem || SERVER_LOST} Reconnecting…`);
  }

  /**
   * Names the troubles that no message announces.
   * @param {FaceStream} stream
   * @param {AbortSignal} stopped
   */
  async #watch(stream, stopped) {
    const isWaiting = () => !stopped.aborted && stream.state.endsWith("connecting");
    while (!stopped.aborted) {
      if (stream.waitingMs > STALE_MS) this.#blank(SILENT);
      await new Promise((resolve) => setTimeout(resolve, CHECK_MS));
      if (isWaiting() && (await isCompiling(stopped)) && isWaiting()) this.#say(COMPILING);
    }
  }

  /**
   * Takes down the last result, which no longer says what the source shows.
   * @param {string} why
   */
  #blank(why) {
    this.#picture.hidden = true;
    this.#show([], why);
  }

  /** @param {Face[]} faces @param {string} notice */
  #show(faces, notice) {
    this.#faces = faces;
    this.draw();
    this.#say(notice);
    this.#settings.onFaces?.(faces);
  }

  /** @param {Face} face */
  #pathsOf(face) {
    const { points, visibility = [], mask, pose } = face;
    const { points: names = [], outlines = [] } = this.#ready ?? {};
    const box = drawing.bounds(mask ?? points) ?? { x: 0, y: 0, size: 0 };
    const nose = points[names.indexOf("nose_tip")] ?? [box.x, box.y];
    const hidden = visibility.map((share) => share < 0.5);
    return [
      this.layers.mask && mask ? drawing.path("mask", drawing.lines(mask, this.#maskEdges)) : [],
      this.layers.points ? drawing.drawShape(points, hidden, outlines) : [],
      this.layers.axes && pose ? drawing.drawAxes(pose, nose, 0.45 * box.size) : [],
      this.layers.eyes ? drawing.drawEyes(face, box.size) : [],
    ].flat();
  }

  /** @param {string} text */
  #say(text) {
    if (this.#notice.textContent !== text) this.#notice.textContent = text;
  }
}

/** @param {AbortSignal} signal */
async function isCompiling(signal) {
  const health = await fetch(serverUrl("healthz"), { signal })
    .then((answer) => answer.json())
    .catch(() => ({}));
  return health.code === "service_unavailable"; // a proxy's own 503 has no such code
}
