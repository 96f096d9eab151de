/** The server's REST routes. The token goes in a header, so files come by fetch, never by link. */

import { h } from "./dom.js";
import { ask, field, hint } from "./widgets.js";

/**
 * @import { Point } from "../facewire.js"
 *
 * @typedef {{generation: number, best_cost: number, costs: (number | null)[]}} Generation
 * @typedef {{left_out_error?: number, generic_error?: number, points?: Record<string, number>,
 *   suspect_frames?: {name: string, error: number, points: string[]}[],
 *   unused_frames?: string[], generations?: Generation[]}} Report
 * @typedef {{name: string, bundled: boolean, bytes: number, recipe: string, points: string[],
 *   report?: Report}} Model
 * @typedef {{id: number, name: string, width: number, height: number, confirmed: boolean,
 *   points: (Point | null)[], hidden: boolean[]}} Frame
 * @typedef {{name: string, points: string[], outlines: number[][], has_video: boolean,
 *   frames: Frame[]}} Dataset
 * @typedef {{name: string, point_count: number, frame_count: number, confirmed_count: number,
 *   has_video: boolean}} DatasetSummary
 * @typedef {{id: string, kind: string, dataset: string, model: string | null, created_at: string,
 *   state: string, progress: number, step: string | null, error: string | null,
 *   report: Report | null}} Job
 * @typedef {(string | number)[]} Path The parts of a route after /v1.
 */

export const SERVER_LOST =
  "Cannot reach the server. Check that “facewire serve” is running and that you are online.";

export class ApiError extends Error {
  name = "ApiError";

  /** @param {string} message @param {number} status 0 if no answer came. */
  constructor(message, status) {
    super(message);
    this.status = status;
    this.mayPass = status === 0 || status >= 500;
  }
}

export const token = () => sessionStorage.getItem("facewire.token") ?? "";

/** @type {Promise<boolean> | undefined} One dialog serves all the requests that wait for it. */
let tokenDialog;

async function askForToken() {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "[ -~]+",
    autocomplete: "current-password",
  });
  const why = token()
    ? "The server did not accept that token. Check it and try again."
    : "This server needs its token. Whoever runs it set one as FACEWIRE_TOKEN.";
  const given = await ask("Sign in", "Continue", hint(why), field("Token", input));
  if (given) sessionStorage.setItem("facewire.token", input.value.trim());
  tokenDialog = undefined;
  return given;
}

/**
 * @param {string} method
 * @param {Path} path
 * @param {object} [body] A Blob goes as it is, and anything else as JSON.
 * @param {Record<string, string>} [query]
 * @returns {Promise<Response>}
 */
async function request(method, path, body, query) {
  const url = new URL(`../../v1/${path.map(encodeURIComponent).join("/")}`, import.meta.url);
  url.search = String(new URLSearchParams(query));
  const sentToken = token();
  const isFile = body instanceof Blob;
  const headers = {
    "Content-Type": isFile ? "application/octet-stream" : "application/json",
    ...(sentToken && { Authorization: `Bearer ${sentToken}` }),
  };
  const options = { method, headers, body: isFile ? body : JSON.stringify(body) };
  const response = await fetch(url, { ...options, cache: "no-store" }).catch(() => {
    throw new ApiError(SERVER_LOST, 0);
  });
  if (response.ok) return response;
  if (
    response.status === 401 &&
    (token() !== sentToken || (await (tokenDialog ??= askForToken())))
  ) {
    return request(method, path, body, query);
  }
  const { message } = await response.json().catch(() => ({})); // a proxy's errors are not JSON
  throw new ApiError(message ?? `The server answered ${response.status}.`, response.status);
}

/** @param {string} method @param {Path} path @param {object} [body] @returns {Promise<any>} */
export async function send(method, path, body) {
  const response = await request(method, path, body);
  return response.status === 204 ? undefined : response.json();
}

/** @param {Path} path @param {Record<string, string>} [query] */
export async function getFile(path, query) {
  return (await request("GET", path, undefined, query)).blob();
}

/** @returns {Promise<Model[]>} */
export const getModels = () => send("GET", ["models"]);

/** @returns {Promise<DatasetSummary[]>} */
export const getDatasets = () => send("GET", ["datasets"]);

/** @param {string} name @returns {Promise<Dataset>} */
export const getDataset = (name) => send("GET", ["datasets", name]);

/** @returns {Promise<Job[]>} */
export const getJobs = () => send("GET", ["jobs"]);

/**
 * @param {{kind: string, dataset: string} & Record<string, unknown>} job
 * @returns {Promise<Job>}
 */
export const startJob = (job) => send("POST", ["jobs"], job);

/**
 * Asks before an upload or a training run takes a name in use.
 * @param {"models" | "datasets"} kind
 * @param {string} name
 */
export async function mayReplace(kind, name) {
  /** @type {{name: string}[]} */
  const stored = await send("GET", [kind]);
  if (!stored.some((item) => item.name === name)) return true;
  return ask(`Replace “${name}”?`, "Replace", hint(`One of your ${kind} already has this name.`));
}
