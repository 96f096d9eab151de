/** The questions asked before an upload or a training run takes a name in use. */

import { getDatasets, getModels } from "./api.js";
import { warn } from "./dialogs.js";
import { counted } from "./widgets.js";

/** @import { Stored } from "./api.js" */

/** @param {string} name */
export async function claimModel(name) {
  return claim(name, await getModels(), ({ bundled, recipe, points }) => {
    if (bundled) throw new Error(`“${name}” is a bundled model. Choose another name.`);
    return (
      `The ${recipe} model of that name, with ${counted(points.length, "point")}, will be ` +
      "deleted. To keep it, choose another name or download it from the library first."
    );
  });
}

/** @param {string} name */
export async function claimDataset(name) {
  return claim(name, await getDatasets(), ({ confirmed_count, frame_count, has_video }) => {
    const lost = counted(
      has_video ? confirmed_count : frame_count,
      has_video ? "checked frame" : "frame",
    );
    const kept = has_video ? " Its clip and its unchecked frames stay." : "";
    return `The dataset of that name will lose its ${lost}, with your corrections.${kept}`;
  });
}

/**
 * Gives what the user agreed to lose, null if the name is free, or false if they declined.
 * @template {Stored} T
 * @param {string} name
 * @param {T[]} stored
 * @param {(old: T) => string} loss
 */
async function claim(name, stored, loss) {
  const old = stored.find((item) => item.name === name);
  if (!old) return null;
  if (old.unreadable) throw new Error(`“${name}” cannot be read, so it is left alone.`);
  return (await warn(`Replace “${name}”?`, "Replace", loss(old))) && old;
}
