/** The screen on which a camera or a video file plays, or which says why none does. */

import { closeCamera, openCamera } from "./camera.js";
import { fill, h } from "./dom.js";
import { Overlay } from "./overlay.js";
import { playerControls } from "./player.js";
import { onLeave } from "./route.js";
import { button } from "./widgets.js";

const UNPLAYABLE =
  "This browser cannot play that file. Try H.264 or WebM, or run “facewire track” on it.";

export class Stage {
  /** @type {MediaStream | HTMLVideoElement | undefined} What there is to track. */
  source;
  /** @type {Blob | undefined} The file that it plays. */
  file;
  video = Object.assign(h("video", { autoplay: true, playsinline: true, loop: true }), {
    muted: true,
  });
  overlay = new Overlay(this.video);

  #curtain = h("div", { class: "curtain" });
  #player = playerControls(this.video);
  screen = h("div", { class: "screen" }, this.overlay.element, this.#curtain);
  element = h("div", { class: "stage" }, this.screen, this.#player);
  #invitation;
  #changed;
  #opening = new AbortController();

  /**
   * @param {string} invitation Shown until something plays.
   * @param {() => void} changed Called when the source comes, goes or is replaced.
   * @param {AbortSignal} left
   */
  constructor(invitation, changed, left) {
    this.#invitation = invitation;
    this.#changed = changed;
    this.#drawCurtain(invitation);
    this.video.onerror = () => this.stop(UNPLAYABLE);
    // A file whose sound the browser can play, but not its picture, raises no error.
    this.video.onloadeddata = () => this.file && !this.video.videoWidth && this.stop(UNPLAYABLE);
    this.video.onresize = () =>
      this.element.style.setProperty(
        "--aspect",
        `${this.video.videoWidth / this.video.videoHeight || 4 / 3}`,
      );
    left.addEventListener("abort", () => this.stop());
  }

  async playCamera() {
    this.stop();
    const { signal } = this.#opening;
    try {
      const camera = await openCamera();
      onLeave(signal, () => closeCamera(camera));
      if (signal.aborted) return;
      camera.getVideoTracks()[0].onended = () =>
        this.stop("The camera has stopped. Check its cable, then try again.");
      this.video.srcObject = camera;
      this.#play(camera);
    } catch (error) {
      if (!signal.aborted) this.stop(/** @type {Error} */ (error).message);
    }
  }

  /** @param {Blob} file */
  playFile(file) {
    this.stop();
    const url = (this.video.src = URL.createObjectURL(file));
    onLeave(this.#opening.signal, () => URL.revokeObjectURL(url));
    this.file = file;
    this.#play(this.video);
  }

  stop(why = this.#invitation) {
    this.#opening.abort();
    this.#opening = new AbortController();
    this.overlay.stop();
    this.video.removeAttribute("src");
    this.video.srcObject = null;
    this.#player.hidden = true;
    this.source = this.file = undefined;
    this.#drawCurtain(why);
    this.#changed();
  }

  /** @param {MediaStream | HTMLVideoElement} source */
  #play(source) {
    this.source = source;
    this.#player.hidden = !this.file;
    this.#curtain.hidden = true;
    this.#changed();
  }

  /** @param {string} text */
  #drawCurtain(text) {
    const start = button("Start camera", () => this.playCamera(), { class: "primary" });
    const logo = h("img", { src: new URL("logo.svg", import.meta.url).href, alt: "", width: 56 });
    fill(this.#curtain, logo, h("p", { role: "status" }, text), start).hidden = false;
  }
}
