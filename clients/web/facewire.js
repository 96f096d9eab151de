/**
 * Streams a camera or a video to a facewire server, and hands back the faces in it.
 *
 *     new FaceStream(camera, { onResult: ({ faces }) => console.log(faces[0]?.pose) });
 *
 * It imports nothing, its worker included, so that an app can take a copy of this one file.
 */

/**
 * @import { Crop, FaceStream as Declared, FrameInfo, Options, Point, Problem, Ready, Result, State }
 *   from "./types.js"
 *
 * @typedef {Ready & {type: "ready"} | Result & {type: "result"} | {type: "neutral", faces: number} |
 *   Problem & {type: "error", frame: number | null}} Message
 * @typedef {Omit<FrameInfo, "delayMs"> & {at: number, epoch: number}} Sent
 * @typedef {(taken: boolean) => void} Asker A caller of `setNeutral`.
 * @typedef {VideoFrame | ImageBitmap} Picture
 * @typedef {{picture: Picture, region: Crop, quality: number, keep: boolean}} EncoderJob
 */

// In a constant, or bundlers would take the default server's address for a file to bundle.
const MODULE_URL = import.meta.url;
const CLOSED_IDLE = 1000;
const CLOSED_REFUSED = 1008;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;
const STALL_MS = 10_000;

/** @implements {Declared} Its members are described there. */
export class FaceStream {
  /** @type {State} */
  state = "connecting";
  /** @type {ArrayBuffer | undefined} */
  neutral;

  #video;
  #options;
  #encoder = new Encoder();
  #closed = new AbortController();
  /** @type {WebSocket | undefined} */
  #socket;
  #retryMs = FIRST_RETRY_MS;
  /** @type {Map<number, Sent>} */
  #inFlight = new Map();
  #sentCount = 0;
  #encoding = false;
  #skippedLatest = false;
  #size = "";
  /** @type {Crop | null} */
  #crop = null;
  /** Goes up whenever the crops that answer earlier frames stop being valid. */
  #epoch = 0;
  /** @type {Asker[]} They wait for the next frame. */
  #askers = [];
  /** @type {{jpeg?: ArrayBuffer, askers: Asker[], at: number} | undefined} Awaits its answer. */
  #offer;
  /** Whether the page has had an error since its last result; an outage is reported once. */
  #explained = false;

  /** @param {HTMLVideoElement | MediaStream} source @param {Options} [options] */
  constructor(source, options = {}) {
    this.#options = { onError: console.error, ...options };
    this.neutral = options.neutral;
    if (source instanceof MediaStream && "MediaStreamTrackProcessor" in globalThis) {
      this.#readTrack(source.getVideoTracks()[0]);
    } else {
      this.#video = source instanceof MediaStream ? play(source) : source;
      this.#watchVideo(this.#video);
    }
    this.#connect();
  }

  get waitingMs() {
    const [oldest = this.#offer] = this.#inFlight.values();
    return oldest ? performance.now() - oldest.at : 0;
  }

  /** @param {Point[]} [points] */
  reset(points) {
    this.#forgetCrop();
    this.#command({ type: "reset", points });
  }

  /** @returns {Promise<boolean>} */
  setNeutral() {
    return new Promise((resolve) => {
      if (this.state === "closed" || this.state === "reconnecting") return resolve(false);
      this.#askers.push(resolve);
      this.#trackAgain();
    });
  }

  clearNeutral() {
    this.neutral = undefined;
    if (this.#offer) this.#offer.jpeg = undefined;
    this.#refuseAskers();
    this.#command({ type: "clear_neutral" });
    this.#trackAgain();
  }

  close() {
    this.#closed.abort();
    this.#encoder.close();
    this.#disconnect("closed");
  }

  async #connect() {
    const { token } = this.#options;
    try {
      const secret = typeof token === "function" ? await token() : token;
      if (this.#closed.signal.aborted) return;
      const socket = (this.#socket = new WebSocket(socketUrl(this.#options)));
      socket.onopen = () => secret && socket.send(JSON.stringify({ type: "auth", token: secret }));
      socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
      socket.onclose = ({ code }) => {
        if (code === CLOSED_REFUSED) this.close();
        else if (code === CLOSED_IDLE) this.#disconnect("idle");
        else this.#reconnect(this.state === "ready" ? undefined : whyNot(socket));
      };
    } catch (error) {
      this.#reconnect(String(error));
    }
  }

  /** @param {string} [failure] Why an attempt to connect failed. */
  #reconnect(failure) {
    if (failure && !this.#explained) this.#report({ code: "cannot_connect", message: failure });
    this.#disconnect("reconnecting");
    // The random part keeps a restarted server's clients from all coming back at once.
    setTimeout(
      () => this.#closed.signal.aborted || this.#connect(),
      this.#retryMs * (0.5 + Math.random()),
    );
    this.#retryMs = Math.min(2 * this.#retryMs, LAST_RETRY_MS);
  }

  /** @param {State} state */
  #disconnect(state) {
    if (this.#socket) Object.assign(this.#socket, { onmessage: null, onclose: null }).close();
    this.#settle(Infinity);
    this.#sentCount = 0;
    this.#refuseAskers();
    this.#offer = undefined;
    this.#forgetCrop();
    this.#setState(state);
  }

  /** @param {State} state */
  #setState(state) {
    if (this.state === state || this.state === "closed") return;
    this.state = state;
    this.#options.onState?.(state);
  }

  /** @param {Problem} problem */
  #report(problem) {
    this.#explained = true;
    this.#options.onError?.(problem);
  }

  #forgetCrop() {
    this.#crop = null;
    this.#epoch++;
  }

  /** @param {object} command */
  #command(command) {
    if (this.state === "ready") this.#socket?.send(JSON.stringify(command));
  }

  /** @param {Message} message */
  #receive(message) {
    if (message.type === "ready") this.#onReady(message);
    else if (message.type === "result") this.#onResult(message);
    else if (message.type === "neutral") this.#onNeutral(message.faces > 0);
    else if (message.type === "error" && message.code !== "idle") {
      if (message.frame !== null) this.#settle(message.frame);
      this.#forgetCrop();
      this.#report(message);
    }
    this.#catchUp();
  }

  /** @param {Ready} ready */
  #onReady(ready) {
    this.#retryMs = FIRST_RETRY_MS;
    this.#skippedLatest = true;
    if (this.neutral) {
      this.#socket?.send(this.neutral);
      this.#sentCount++;
      this.#offerNeutral(this.neutral, []);
      this.#socket?.send(JSON.stringify({ type: "reset" })); // the face has moved since
    }
    this.#setState("ready");
    this.#options.onReady?.(ready);
  }

  /** @param {Result} result */
  #onResult(result) {
    const sent = this.#inFlight.get(result.frame);
    this.#explained = false;
    try {
      if (!sent) return;
      const { at, epoch, ...frame } = sent;
      if (epoch === this.#epoch && this.#options.crops !== false) this.#crop = result.crop;
      this.#options.onResult?.(result, { ...frame, delayMs: performance.now() - at });
    } finally {
      this.#settle(result.frame);
    }
  }

  /**
   * An answer to a frame also settles the earlier ones, which the server dropped.
   * @param {number} frame
   */
  #settle(frame) {
    for (const [number, { picture }] of this.#inFlight) {
      if (number > frame) break;
      picture?.close();
      this.#inFlight.delete(number);
    }
  }

  /**
   * Makes the frame just sent the resting face. No other may follow until the answer has come,
   * for it could take this one's place in the server.
   * @param {ArrayBuffer} jpeg
   * @param {Asker[]} askers
   */
  #offerNeutral(jpeg, askers) {
    this.#offer = { jpeg, askers, at: performance.now() };
    this.#socket?.send(JSON.stringify({ type: "neutral", reply: true }));
  }

  /** @param {boolean} taken */
  #onNeutral(taken) {
    const { jpeg, askers = [] } = this.#offer ?? {};
    this.#offer = undefined;
    for (const answer of askers) answer(taken);
    if (taken) this.neutral = jpeg;
    else if (jpeg && jpeg === this.neutral) {
      this.neutral = undefined;
      this.#report({ code: "neutral_lost", message: "The resting face could not be set again." });
    }
    this.#trackAgain();
  }

  #refuseAskers() {
    for (const answer of [...this.#askers.splice(0), ...(this.#offer?.askers ?? [])]) answer(false);
  }

  /**
   * Frames come sooner this way than through an element, and go on in a hidden tab.
   * @param {MediaStreamTrack} track
   */
  async #readTrack(track) {
    // @ts-expect-error: only some browsers have it, so TypeScript's DOM library does not.
    const processor = new MediaStreamTrackProcessor({ track, maxBufferSize: 1 });
    /** @type {ReadableStreamDefaultReader<VideoFrame>} */
    const reader = processor.readable.getReader();
    this.#closed.signal.addEventListener("abort", () => reader.cancel());
    for (let frame; (frame = (await reader.read()).value);) {
      const { timestamp, displayWidth, displayHeight } = frame;
      if (this.#admit()) this.#send(frame, timestamp / 1000, displayWidth, displayHeight);
      else frame.close();
    }
  }

  /** @param {HTMLVideoElement} video */
  #watchVideo(video) {
    const { signal } = this.#closed;
    /** @type {VideoFrameRequestCallback} */
    const onFrame = (_, { mediaTime }) => {
      if (signal.aborted) return;
      video.requestVideoFrameCallback(onFrame);
      this.#capture(video, mediaTime);
    };
    video.requestVideoFrameCallback(onFrame);
    const onSeek = () => {
      this.reset();
      this.#skippedLatest = true;
    };
    video.addEventListener("seeking", onSeek, { signal });
    video.addEventListener("canplay", () => this.#catchUp(), { signal });
  }

  /** @param {HTMLVideoElement} video @param {number} timeS */
  #capture(video, timeS) {
    const { readyState, videoWidth: width, videoHeight: height } = video;
    if (readyState < video.HAVE_CURRENT_DATA || !width) this.#skippedLatest = true;
    else if (this.#admit()) this.#send(createImageBitmap(video), timeS * 1000, width, height);
  }

  /** A paused video shows no further frame, so the one on show must not be skipped. */
  #catchUp() {
    const video = this.#video;
    if (this.#skippedLatest && video?.paused) this.#capture(video, video.currentTime);
  }

  /** For when a paused frame's last result no longer holds. */
  #trackAgain() {
    this.#skippedLatest = true;
    this.#catchUp();
  }

  /** Whether to send a new frame. Its arrival also wakes an idle stream and exposes a dead link. */
  #admit() {
    if (this.waitingMs > STALL_MS) this.#reconnect();
    if (this.state === "idle") {
      this.#setState("connecting");
      this.#connect();
    }
    const full = this.#inFlight.size >= (this.#options.maxInFlight ?? 3);
    this.#skippedLatest = this.state !== "ready" || this.#encoding || full || !!this.#offer;
    return !this.#skippedLatest;
  }

  /**
   * @param {Picture | Promise<Picture>} captured
   * @param {number} time_ms
   * @param {number} width
   * @param {number} height
   */
  async #send(captured, time_ms, width, height) {
    const at = performance.now();
    const isNeutral = this.#askers.length > 0;
    if (isNeutral || this.#size !== `${width}x${height}`) this.#forgetCrop();
    this.#size = `${width}x${height}`;
    const [crop, epoch] = [this.#crop, this.#epoch];
    const region = crop ?? { x: 0, y: 0, width, height, scale: 1 };
    this.#encoding = true;
    try {
      const { quality = 0.8, pictures: keep = false } = this.#options;
      const job = { picture: await captured, region, quality, keep };
      const { jpeg, picture } = await this.#encoder.encode(job);
      if (epoch !== this.#epoch) return picture?.close();
      const message = withHeader({ time_ms, crop: crop ?? undefined }, jpeg);
      const bytes = message.length;
      this.#inFlight.set(this.#sentCount++, { width, height, bytes, picture, at, epoch });
      this.#socket?.send(message);
      if (isNeutral && this.#askers.length) this.#offerNeutral(jpeg, this.#askers.splice(0));
    } catch (error) {
      this.#refuseAskers();
      this.#report({ code: "cannot_encode", message: String(error) });
    } finally {
      this.#encoding = false;
      this.#catchUp();
    }
  }
}

/** Turns one picture at a time into a JPEG, in a worker. */
class Encoder {
  // A worker's script must share the page's origin, which this module need not.
  #script = URL.createObjectURL(new Blob([`(${encoderMain})()`], { type: "text/javascript" }));
  #worker = new Worker(this.#script);

  /** @param {EncoderJob} job @returns {Promise<{jpeg: ArrayBuffer, picture?: ImageBitmap}>} */
  encode(job) {
    return new Promise((resolve, reject) => {
      this.#worker.onmessage = ({ data }) => (data.jpeg ? resolve(data) : reject(data));
      this.#worker.postMessage(job, [job.picture]);
    });
  }

  close() {
    this.#worker.terminate();
    URL.revokeObjectURL(this.#script);
  }
}

/** The worker's whole program: it sees nothing else in this module. */
function encoderMain() {
  const canvas = new OffscreenCanvas(1, 1);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    canvas.getContext("2d", { alpha: false })
  );
  onmessage = async (
    /** @type {MessageEvent<EncoderJob>} */ { data: { picture, region, quality, keep } },
  ) => {
    try {
      // A copy: a camera has few buffers, and stalls while its own frames are held.
      const kept = keep ? await createImageBitmap(picture) : undefined;
      const { x, y, width, height, scale } = region;
      canvas.width = Math.round(width * scale);
      canvas.height = Math.round(height * scale);
      context.imageSmoothingQuality = "medium";
      context.globalCompositeOperation = "luminosity"; // grey: the server has no use for colour
      context.drawImage(kept ?? picture, x, y, width, height, 0, 0, canvas.width, canvas.height);
      const jpeg = await canvas.convertToBlob({ type: "image/jpeg", quality });
      postMessage({ jpeg: await jpeg.arrayBuffer(), picture: kept }, { transfer: kept && [kept] });
    } catch (error) {
      postMessage(String(error));
    } finally {
      picture.close();
    }
  };
}

/**
 * A browser does not say why a handshake failed.
 * @param {WebSocket} socket
 */
function whyNot({ url }) {
  return `${new URL(url).host} cannot be reached, or ${origin} is not in its --allowed-origins.`;
}

/** @param {Options} options */
function socketUrl({ server = new URL("..", MODULE_URL).href, ...options }) {
  const { model, maxFaces: max_faces, smoothing, focalPx: focal_px, mask, fields } = options;
  const query = { model, max_faces, smoothing, focal_px, mask, fields };
  const url = new URL(`${server.replace(/^http/, "ws").replace(/\/$/, "")}/v1/track`);
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  return url;
}

/** @param {object} header @param {ArrayBuffer} jpeg */
function withHeader(header, jpeg) {
  const line = new TextEncoder().encode(`${JSON.stringify(header)}\n`);
  const message = new Uint8Array(line.length + jpeg.byteLength);
  message.set(line);
  message.set(new Uint8Array(jpeg), line.length);
  return message;
}

/** @param {MediaStream} stream */
function play(stream) {
  const video = Object.assign(document.createElement("video"), { muted: true, playsInline: true });
  video.srcObject = stream;
  video.play();
  return video;
}
