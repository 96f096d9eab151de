/** Giving a dataset a clip. */

import { getDatasets, startJob } from "./api.js";
import { ask, warn } from "./dialogs.js";
import { upload } from "./transfers.js";
import { hint } from "./widgets.js";

/**
 * Stores the clip, and starts the search for its frames. False if the user thinks better of it.
 * @param {string} name The dataset's; it is made if it is new.
 * @param {Blob} body
 */
export async function addClip(name, body) {
  const path = ["datasets", name, "video"];
  const old = (await getDatasets()).find((dataset) => dataset.name === name);
  if (old && !(await mayAddTo(old))) return false;
  if (old) {
    // A POST replaces the old clip only once the new one has proved to have a face.
    await upload("the clip", "POST", path, { body, expect: old.etag });
  } else {
    const dataset = await upload("the clip", "PUT", path, { body, expect: null });
    await startJob(dataset, { kind: "suggest" });
  }
  return true;
}

/** @param {import("./api.js").DatasetSummary} dataset */
function mayAddTo({ name, has_video, unreadable }) {
  if (unreadable) throw new Error(`“${name}” cannot be read, so it is left alone: ${unreadable}`);
  if (!has_video)
    return ask(`Add to “${name}”?`, "Add", hint("It keeps its frames, and gains this clip."));
  return warn(
    `Replace the clip of “${name}”?`,
    "Replace",
    "Its present clip is deleted, unless the new one has no face. Its frames stay. " +
      "To keep the present clip, download it from the library first.",
  );
}
