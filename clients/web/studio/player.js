/** A video file's controls. The browser's own would lie under the tracked picture. */

import { h, set } from "./dom.js";
import { button } from "./widgets.js";

/** @param {HTMLVideoElement} video */
export function playerControls(video) {
  const play = button("Pause", () => (video.paused ? void video.play() : video.pause()), {
    key: "K",
  });
  const slider = h("input", { type: "range", step: "any", value: 0, "aria-label": "Position" });
  const clock = h("span");
  slider.oninput = () => (video.currentTime = slider.valueAsNumber);

  function update() {
    // A browser's recording does not state its length, which shows only as it is read.
    const { duration, buffered, currentTime } = video;
    const readS = buffered.length ? buffered.end(buffered.length - 1) : 0;
    set(slider, { max: Number.isFinite(duration) ? duration : readS });
    if (!video.seeking) slider.valueAsNumber = currentTime;
    play.textContent = video.paused ? "Play" : "Pause";
    clock.textContent = `${currentTime.toFixed(1)} s`;
  }

  for (const event of ["play", "pause", "timeupdate", "durationchange"])
    video.addEventListener(event, update);
  return h("div", { class: "player", hidden: true }, play, slider, clock);
}
