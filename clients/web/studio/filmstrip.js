/** A dataset's frames as small pictures, each fetched when it scrolls into view. */

import { request } from "./api.js";
import { h, set, svg } from "./dom.js";
import { pictureBox } from "./drawing.js";
import { faceView, viewBox } from "./editor.js";
import { onLeave } from "./route.js";

/** @import { Dataset, Frame } from "./api.js" */

/**
 * @param {Dataset} dataset
 * @param {(frame: Frame) => void} pick
 * @param {() => void} loaded Called when a picture arrives.
 * @param {AbortSignal} left
 */
export function filmstrip({ name, frames }, pick, loaded, left) {
  /** @type {Map<Frame, string | undefined>} Undefined while the picture is on its way. */
  const urls = new Map();
  const images = frames.map((frame) => svg("image", pictureBox(frame)));
  const thumbs = frames.map((frame, i) =>
    h(
      "button",
      { "aria-label": frame.name, tabindex: -1, onclick: () => pick(frame) },
      svg("svg", { viewBox: viewBox(faceView(frame)) }, images[i]),
    ),
  );

  /** @param {number} index */
  async function load(index) {
    const frame = frames[index];
    if (urls.has(frame)) return;
    urls.set(frame, undefined);
    const path = ["datasets", name, "frames", frame.id, "picture"];
    const { body: picture } = await request("GET", path, { expect: frame.etag }).catch((error) => {
      if (error.mayPass) urls.delete(frame);
      throw error;
    });
    const href = URL.createObjectURL(picture);
    onLeave(left, () => URL.revokeObjectURL(href));
    urls.set(frame, href);
    set(images[index], { href });
    loaded();
  }

  const watcher = new IntersectionObserver((entries) => {
    for (const { isIntersecting, target } of entries)
      if (isIntersecting) load(thumbs.findIndex((thumb) => thumb === target));
  });
  for (const thumb of thumbs) watcher.observe(thumb);
  onLeave(left, () => watcher.disconnect());

  const element = h("div", { class: "filmstrip" }, ...thumbs);
  /**
   * Marks the frame on show, and returns its picture's URL if that has come.
   * @param {Frame} shown
   */
  function show(shown) {
    const index = frames.indexOf(shown);
    const centre = () => (element.scrollLeft = thumbs[index].offsetLeft - element.clientWidth / 2);
    if (!thumbs[index].ariaCurrent) requestAnimationFrame(centre); // once the strip is in the page
    thumbs.forEach((thumb, i) =>
      set(thumb, { "aria-current": i === index, "data-confirmed": frames[i].confirmed }),
    );
    load(index);
    return urls.get(shown);
  }
  return { element, show };
}
