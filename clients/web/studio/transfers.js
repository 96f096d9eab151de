/** Uploads and downloads. Each shows its progress and can be cancelled, whatever view is open. */

import { request } from "./api.js";
import { find, h } from "./dom.js";
import { button, hint, saveFile } from "./widgets.js";

/** @import { Path, Request } from "./api.js" */

/** @param {string} title @param {string} method @param {Path} path @param {Request} options */
async function transfer(title, method, path, options) {
  const ended = new AbortController();
  const { signal } = ended;
  const [bar, amount] = [h("progress", { "aria-label": title }), hint()];
  const cancel = button("Cancel", () => ended.abort());
  const element = h("div", { role: "group", "aria-label": title }, title, cancel, bar, amount);

  /** @param {ProgressEvent} event */
  function onProgress({ loaded, total }) {
    if (!total) return;
    bar.value = loaded / total;
    amount.textContent = `${(loaded / 1e6).toFixed(1)} of ${(total / 1e6).toFixed(1)} MB`;
    // The server acts on a file that has arrived, whether or not anyone waits for its answer.
    cancel.disabled = loaded === total;
    if (cancel.disabled) amount.textContent = "Checking the file…";
  }

  find("#transfers").append(element);
  if (options.body) addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
  try {
    return await request(method, path, { ...options, signal, onProgress });
  } finally {
    ended.abort();
    element.remove();
  }
}

/**
 * @param {string} name What the user calls the file.
 * @param {string} method
 * @param {Path} path
 * @param {Request} options
 * @returns {Promise<any>}
 */
export async function upload(name, method, path, options) {
  return JSON.parse(await (await transfer(`Uploading ${name}`, method, path, options)).body.text());
}

/** @param {string} name @param {Path} path @param {Request} [options] */
export function download(name, path, options = {}) {
  return transfer(`Downloading ${name}`, "GET", path, options);
}

/**
 * Saves a file under `name`, and the server's own suffix for it unless one is given.
 * @param {string} name
 * @param {Path} path
 * @param {Request & {suffix?: string}} [options]
 */
export async function save(name, path, { suffix, ...options } = {}) {
  const { body, disposition } = await download(name, path, options);
  saveFile(body, `${name}.${suffix ?? disposition.match(/\.(\w+)"?$/)?.[1]}`);
}
