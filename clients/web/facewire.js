/**
 * Streams a camera or a video to a facewire server, and hands back the faces in it.
 *
 *     new FaceStream(camera, { onResult: ({ faces }) => console.log(faces[0]?.pose) });
 */

/**
 * @typedef {[x: number, y: number]} Point Pixels of the whole, unmirrored frame.
 * @typedef {{x: number, y: number, width: number, height: number, scale: number}} Crop
 * @typedef {{yaw: number, pitch: number, roll: number, position_mm: number[]}} Pose
 * @typedef {{code: string, message: string}} Problem
 * @typedef {"connecting" | "ready" | "reconnecting" | "idle" | "closed"} State
 *
 * @typedef {object} Face
 * @property {number} id
 * @property {number} confidence
 * @property {Point[]} points
 * @property {number[]} [visibility] Under 0.5, the point is hidden.
 * @property {Pose} [pose]
 * @property {Record<string, number>} [expression] 0 to 1, under ARKit's names.
 * @property {Point[]} [mask]
 *
 * @typedef {object} Result
 * @property {number} frame Counts the frames sent on this connection.
 * @property {number} time_ms The position in a video, or a camera frame's own time stamp.
 * @property {Face[]} faces Largest first.
 * @property {number} dropped
 * @property {Crop | null} crop
 *
 * @typedef {object} FrameInfo
 * @property {number} width Of the whole frame.
 * @property {number} height
 * @property {number} bytes What was sent for it.
 * @property {number} delayMs From the frame's arrival in the page to its result's.
 *
 * @typedef {object} Ready
 * @property {string[]} points
 * @property {number[][]} outlines
 * @property {number[][]} mask_triangles
 * @property {string[]} expressions
 * @property {{message_bytes: number, pixels: number, max_faces: number, idle_s: number}} limits
 *
 * @typedef {object} Options
 * @property {string} [server] Its http(s) address; by default, where this module came from.
 * @property {string | (() => Promise<string>)} [token] A function is asked at each connection.
 * @property {string} [model]
 * @property {number} [maxFaces]
 * @property {boolean} [smoothing]
 * @property {number} [focalPx]
 * @property {boolean} [mask] Adds the 3D mask's vertices to each face.
 * @property {boolean} [crops] False sends whole frames.
 * @property {number} [quality] Of the JPEGs, 0 to 1.
 * @property {number} [maxInFlight] Frames are skipped while this many await their result.
 * @property {(result: Result, frame: FrameInfo) => void} [onResult]
 * @property {(ready: Ready) => void} [onReady] Called at each connection.
 * @property {(state: State) => void} [onState]
 * @property {(problem: Problem) => void} [onError]
 *
 * @typedef {Ready & {type: "ready"} | Result & {type: "result"} |
 *   Problem & {type: "error", frame: number | null}} Message
 * @typedef {Omit<FrameInfo, "delayMs"> & {at: number, epoch: number}} Sent
 * @typedef {VideoFrame | ImageBitmap} Picture
 * @typedef {{picture: Picture, region: Crop, quality: number}} EncoderJob
 */

const CLOSED_IDLE = 1000;
const CLOSED_REFUSED = 1008;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 4000;
const STALL_MS = 10_000;

export class FaceStream {
  /** @type {State} */
  state = "connecting";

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

  /**
   * Starts at once. The source stays yours to play, pause and stop.
   * @param {HTMLVideoElement | MediaStream} source
   * @param {Options} [options]
   */
  constructor(source, options = {}) {
    this.#options = { onError: console.error, ...options };
    if (source instanceof MediaStream && "MediaStreamTrackProcessor" in globalThis) {
      this.#readTrack(source.getVideoTracks()[0]);
    } else {
      this.#video = source instanceof MediaStream ? play(source) : source;
      this.#watchVideo(this.#video);
    }
    this.#connect();
  }

  /**
   * Forgets the faces and searches afresh, from `points` if they are given.
   * @param {Point[]} [points]
   */
  reset(points) {
    this.#forgetCrop();
    this.#command({ type: "reset", points });
  }

  /** Takes the present expression as the resting face. */
  setNeutral() {
    this.#command({ type: "neutral" });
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
        else this.#reconnect();
      };
    } catch (error) {
      this.#options.onError?.({ code: "cannot_connect", message: String(error) });
      this.#reconnect();
    }
  }

  #reconnect() {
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
    this.#inFlight.clear();
    this.#sentCount = 0;
    this.#forgetCrop();
    this.#setState(state);
  }

  /** @param {State} state */
  #setState(state) {
    if (this.state === state || this.state === "closed") return;
    this.state = state;
    this.#options.onState?.(state);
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
    if (message.type === "ready") {
      this.#retryMs = FIRST_RETRY_MS;
      this.#skippedLatest = true;
      this.#setState("ready");
      this.#options.onReady?.(message);
    } else if (message.type === "result") {
      const sent = this.#settle(message.frame);
      if (!sent) return;
      const { at, epoch, ...frame } = sent;
      if (epoch === this.#epoch && this.#options.crops !== false) this.#crop = message.crop;
      this.#options.onResult?.(message, { ...frame, delayMs: performance.now() - at });
    } else if (message.type === "error" && message.code !== "idle") {
      if (message.frame !== null) this.#settle(message.frame);
      this.#forgetCrop();
      this.#options.onError?.(message);
    }
    this.#catchUp();
  }

  /**
   * An answer to a frame also settles the earlier ones, which the server dropped.
   * @param {number} frame
   */
  #settle(frame) {
    const sent = this.#inFlight.get(frame);
    for (const number of this.#inFlight.keys()) if (number <= frame) this.#inFlight.delete(number);
    return sent;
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

  /** Whether to send a new frame. Its arrival also wakes an idle stream and exposes a dead link. */
  #admit() {
    const [oldest] = this.#inFlight.values();
    if (oldest && performance.now() - oldest.at > STALL_MS) this.#reconnect();
    if (this.state === "idle") {
      this.#setState("connecting");
      this.#connect();
    }
    const full = this.#inFlight.size >= (this.#options.maxInFlight ?? 3);
    this.#skippedLatest = this.state !== "ready" || this.#encoding || full;
    return !this.#skippedLatest;
  }

  /**
   * @param {Picture | Promise<Picture>} picture
   * @param {number} time_ms
   * @param {number} width
   * @param {number} height
   */
  async #send(picture, time_ms, width, height) {
    const at = performance.now();
    if (this.#size !== `${width}x${height}`) this.#forgetCrop();
    this.#size = `${width}x${height}`;
    const [crop, epoch] = [this.#crop, this.#epoch];
    const region = crop ?? { x: 0, y: 0, width, height, scale: 1 };
    this.#encoding = true;
    try {
      const quality = this.#options.quality ?? 0.8;
      const jpeg = await this.#encoder.encode({ picture: await picture, region, quality });
      if (epoch === this.#epoch) {
        const message = withHeader({ time_ms, crop: crop ?? undefined }, jpeg);
        this.#inFlight.set(this.#sentCount++, { width, height, bytes: message.length, at, epoch });
        this.#socket?.send(message);
      }
    } catch (error) {
      this.#options.onError?.({ code: "cannot_encode", message: String(error) });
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

  /** @param {EncoderJob} job @returns {Promise<ArrayBuffer>} */
  encode(job) {
    return new Promise((resolve, reject) => {
      this.#worker.onmessage = ({ data }) =>
        data instanceof ArrayBuffer ? resolve(data) : reject(data);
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
    /** @type {MessageEvent<EncoderJob>} */ { data: { picture, region, quality } },
  ) => {
    try {
      const { x, y, width, height, scale } = region;
      canvas.width = Math.round(width * scale);
      canvas.height = Math.round(height * scale);
      context.imageSmoothingQuality = "medium";
      context.globalCompositeOperation = "luminosity"; // grey: the server has no use for colour
      context.drawImage(picture, x, y, width, height, 0, 0, canvas.width, canvas.height);
      const jpeg = await canvas.convertToBlob({ type: "image/jpeg", quality });
      postMessage(await jpeg.arrayBuffer());
    } catch (error) {
      postMessage(String(error));
    } finally {
      picture.close();
    }
  };
}

/** @param {Options} options */
function socketUrl({ server = new URL("..", import.meta.url).href, ...options }) {
  const { model, maxFaces: max_faces, smoothing, focalPx: focal_px, mask } = options;
  const url = new URL(`${server.replace(/^http/, "ws").replace(/\/$/, "")}/v1/track`);
  for (const [name, value] of Object.entries({ model, max_faces, smoothing, focal_px, mask })) {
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
