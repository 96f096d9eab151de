/** The server's REST routes. The token goes in a header, so files come by fetch, never by link. */

import { signIn, token } from "./session.js";

/**
 * @import { Point } from "../types.js"
 *
 * @typedef {{generation: number, best_cost: number, costs: (number | null)[]}} Generation
 * @typedef {{left_out_error?: number, generic_error?: number, points?: Record<string, number>,
 *   suspect_frames?: {name: string, error: number, points: string[]}[],
 *   unused_frames?: string[], frames?: number[], generations?: Generation[],
 *   candidates_run?: number, improved?: boolean, people?: number,
 *   start_cost?: number, best_cost?: number}} Report
 * @typedef {{name: string, id: string, etag: string, unreadable?: string | null}} Stored
 * @typedef {Stored & {bundled: boolean, bytes: number, recipe: string, points: string[],
 *   report?: Report}} Model
 * @typedef {{id: number, etag: string, name: string, width: number, height: number,
 *   confirmed: boolean, points: (Point | null)[], hidden: boolean[]}} Frame
 * @typedef {Stored & {points: string[], outlines: number[][], has_video: boolean,
 *   frames: Frame[]}} Dataset
 * @typedef {Stored & {point_count: number, frame_count: number, confirmed_count: number,
 *   has_video: boolean}} DatasetSummary
 * @typedef {{id: string, kind: string, dataset: string | null, dataset_id: string | null,
 *   name: string | null, expires_at: string | null,
 *   model: string | null, model_id: string | null, created_at: string, state: string,
 *   progress: number, step: string | null, error: string | null, report: Report | null}} Job
 * @typedef {(string | number)[]} Path The parts of a route after /v1.
 *
 * @typedef {object} Request
 * @property {object} [body] A Blob goes as it is, and anything else as JSON.
 * @property {Record<string, string>} [query]
 * @property {string | null} [expect] The ETag of what the user saw, or null if they saw nothing
 *   of that name. If the server has something else by now, it refuses with 412.
 * @property {boolean} [optional] Without a token that will do, fail instead of asking for one.
 * @property {AbortSignal} [signal]
 * @property {(event: ProgressEvent) => void} [onProgress] Of the body, or else of the answer.
 */

export const SERVER_LOST =
  "Cannot reach the server. Check that “facewire serve” is running and that you are online.";

export class ApiError extends Error {
  name = "ApiError";

  /** @param {string} message @param {number} status 0 if no answer came. */
  constructor(message, status) {
    super(message);
    this.status = status;
    this.mayPass = [0, 408, 429].includes(status) || status >= 500;
  }
}

/** @param {string} path */
export const serverUrl = (path) => new URL(`../../${path}`, import.meta.url);

/**
 * @param {string} method
 * @param {Path} path
 * @param {Request} options
 * @returns {Promise<{body: Blob, disposition: string}>}
 */
export async function request(method, path, options) {
  const url = serverUrl(`v1/${path.map(encodeURIComponent).join("/")}`);
  url.search = String(new URLSearchParams(options.query));
  const sentToken = token();
  const answer = await exchange(method, url, sentToken, options);
  const { status, response: body } = answer;
  if (status >= 200 && status < 300)
    return { body, disposition: answer.getResponseHeader("Content-Disposition") ?? "" };
  if (status === 401 && !options.optional && (await signIn(sentToken)))
    return request(method, path, options);
  if (status === 401) throw new ApiError("You are not signed in.", status);
  const { message } = await new Response(body).json().catch(() => ({})); // a proxy's is not JSON
  throw new ApiError(message ?? `The server answered ${status}.`, status);
}

/**
 * Not with fetch, which cannot tell how far an upload has got.
 * @param {string} method
 * @param {URL} url
 * @param {string} bearer
 * @param {Request} options
 * @returns {Promise<XMLHttpRequest>}
 */
function exchange(method, url, bearer, { body, expect, signal, onProgress }) {
  const isFile = body instanceof Blob;
  const headers = {
    "Content-Type": isFile ? "application/octet-stream" : "application/json",
    "Cache-Control": "no-store",
    Authorization: bearer && `Bearer ${bearer}`,
    "If-Match": expect,
    "If-None-Match": expect === null && "*",
  };
  const xhr = Object.assign(new XMLHttpRequest(), { responseType: "blob" });
  xhr.open(method, url);
  for (const [name, value] of Object.entries(headers)) if (value) xhr.setRequestHeader(name, value);
  if (onProgress) (body ? xhr.upload : xhr).onprogress = onProgress;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => xhr.abort());
    xhr.onload = () => resolve(xhr);
    xhr.onerror = () => reject(new ApiError(SERVER_LOST, 0));
    xhr.onabort = () => reject(signal?.reason ?? new ApiError(SERVER_LOST, 0));
    xhr.send(isFile ? body : JSON.stringify(body));
  });
}

/** @param {string} method @param {Path} path @param {Request} [options] @returns {Promise<any>} */
export async function send(method, path, options = {}) {
  const { body } = await request(method, path, options);
  return body.size ? JSON.parse(await body.text()) : undefined;
}

/** @returns {Promise<Model[]>} */
export const getModels = () => send("GET", ["models"]);

/** @returns {Promise<DatasetSummary[]>} */
export const getDatasets = () => send("GET", ["datasets"]);

/** @param {string} name @returns {Promise<Dataset>} */
export const getDataset = (name) => send("GET", ["datasets", name]);

export const JOBS_IN_A_PAGE = 200;

/** @param {string} [before] A job's id. @returns {Promise<Job[]>} */
export const getJobs = (before) => send("GET", ["jobs"], { query: before ? { before } : {} });

/**
 * The jobs made from this dataset, and not from an earlier namesake.
 * @param {Job[]} jobs
 * @param {Stored} dataset
 */
export const jobsOf = (jobs, { id }) => jobs.filter((job) => job.dataset_id === id);

/**
 * @param {Stored} dataset
 * @param {{kind: string} & Record<string, unknown>} job
 * @returns {Promise<Job>}
 */
export function startJob(dataset, job) {
  // A dataset's id matches it at any revision, and no later namesake.
  const body = { dataset: dataset.name, dataset_etag: `"${dataset.id}"`, ...job };
  return send("POST", ["jobs"], { body });
}
