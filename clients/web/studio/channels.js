/**
 * A face's expression as bars, grouped by the part of the face. A pair of channels shares a row.
 */

import { h } from "./dom.js";

/** @import { Channel, Face } from "../types.js" */

/** @type {Record<string, Record<string, string>>[]} Columns of groups of labelled channels. */
const COLUMNS = [
  {
    Brows: { browInnerUp: "Inner up", "browOuterUp*": "Outer up", "browDown*": "Down" },
    Eyes: {
      "eyeBlink*": "Blink",
      "eyeSquint*": "Squint",
      "eyeWide*": "Wide",
      "eyeLookUp*": "Look up",
      "eyeLookDown*": "Look down",
      "eyeLookIn*": "Look in",
      "eyeLookOut*": "Look out",
    },
    "Cheeks, nose": { "cheekSquint*": "Raise", cheekPuff: "Puff", "noseSneer*": "Sneer" },
    Jaw: { jawOpen: "Open", jawForward: "Forward", "jaw*": "Sideways" },
  },
  {
    Mouth: {
      "mouthSmile*": "Smile",
      "mouthFrown*": "Frown",
      "mouthDimple*": "Dimple",
      "mouthStretch*": "Stretch",
      "mouth*": "Sideways",
    },
    Lips: {
      mouthPucker: "Pucker",
      mouthFunnel: "Funnel",
      mouthClose: "Close",
      "mouthPress*": "Press",
    },
    "Upper lip": { "mouthUpperUp*": "Up", mouthRollUpper: "Roll in", mouthShrugUpper: "Shrug" },
    "Lower lip": { "mouthLowerDown*": "Down", mouthRollLower: "Roll in", mouthShrugLower: "Shrug" },
  },
];

/**
 * A star stands for Left and Right.
 * @param {string} pattern
 */
function channelsOf(pattern) {
  const sides = pattern.endsWith("*") ? ["Left", "Right"] : [""];
  return /** @type {Channel[]} */ (sides.map((side) => pattern.replace("*", "") + side));
}

export function expressionMeter() {
  /** @type {{name: Channel, bar: HTMLElement, shown?: string}[]} */
  const meters = [];

  /** @param {[pattern: string, label: string]} entry */
  function channelRow([pattern, label]) {
    const bars = channelsOf(pattern).map((name) => {
      const bar = h("i", { role: "meter", title: name, "aria-valuemax": 1 });
      meters.push({ name, bar });
      return bar;
    });
    return h("div", { class: "channel" }, h("span", {}, label), ...bars);
  }

  /** @param {[title: string, rows: Record<string, string>]} entry */
  function group([title, rows]) {
    const attributes = { role: "group", "aria-label": title };
    return h("div", attributes, h("h3", {}, title), ...Object.entries(rows).map(channelRow));
  }

  /** @param {Face} [face] */
  function update(face) {
    for (const meter of meters) {
      const value = face?.expression?.[meter.name];
      const isUnseen = face && (value === undefined || face.unseen?.includes(meter.name));
      const text = isUnseen ? "unseen" : (value?.toFixed(2) ?? "no face");
      if (text === meter.shown) continue;
      meter.bar.ariaValueText = meter.shown = text;
      meter.bar.ariaValueNow = String(Number(text) || 0);
      meter.bar.style.setProperty("--share", meter.bar.ariaValueNow);
    }
  }

  const columns = COLUMNS.map((groups) => h("div", {}, ...Object.entries(groups).map(group)));
  const key = h("p", { class: "hint" }, "Pairs: the person’s left, then right.", h("i"), "unseen");
  update();
  return { element: h("div", { class: "channels" }, ...columns, key), update };
}
