/** The types of facewire.js. Axes are the camera's: x right, y down, z away. */

/** ARKit's names, all but `tongueOut`. Left and right are the subject's. */
// prettier-ignore
export type Channel =
  | "browDownLeft" | "browDownRight" | "browInnerUp" | "browOuterUpLeft" | "browOuterUpRight"
  | "cheekPuff" | "cheekSquintLeft" | "cheekSquintRight" | "eyeBlinkLeft" | "eyeBlinkRight"
  | "eyeLookDownLeft" | "eyeLookDownRight" | "eyeLookInLeft" | "eyeLookInRight" | "eyeLookOutLeft"
  | "eyeLookOutRight" | "eyeLookUpLeft" | "eyeLookUpRight" | "eyeSquintLeft" | "eyeSquintRight"
  | "eyeWideLeft" | "eyeWideRight" | "jawForward" | "jawLeft" | "jawOpen" | "jawRight"
  | "mouthClose" | "mouthDimpleLeft" | "mouthDimpleRight" | "mouthFrownLeft" | "mouthFrownRight"
  | "mouthFunnel" | "mouthLeft" | "mouthLowerDownLeft" | "mouthLowerDownRight" | "mouthPressLeft"
  | "mouthPressRight" | "mouthPucker" | "mouthRight" | "mouthRollLower" | "mouthRollUpper"
  | "mouthShrugLower" | "mouthShrugUpper" | "mouthSmileLeft" | "mouthSmileRight"
  | "mouthStretchLeft" | "mouthStretchRight" | "mouthUpperUpLeft" | "mouthUpperUpRight"
  | "noseSneerLeft" | "noseSneerRight";

// prettier-ignore
export type ActionUnit =
  | "AU01" | "AU02" | "AU04" | "AU05" | "AU06" | "AU07" | "AU09" | "AU10" | "AU12" | "AU14"
  | "AU15" | "AU17" | "AU20" | "AU23" | "AU25" | "AU26" | "AU45";

/** Pixels of the whole, unmirrored frame; (0, 0) is the centre of the top-left one. */
export type Point = [x: number, y: number];

/** Degrees. Above 0, `yaw` is towards image right and `pitch` is up. */
export interface Direction {
  yaw: number;
  pitch: number;
}

export interface Pose extends Direction {
  /** Degrees; above 0 is clockwise. */
  roll: number;
  /** Midway between the outer eye corners. */
  position_mm: [x: number, y: number, z: number];
  /** Measured from the line to the camera, so the same anywhere in the picture. */
  facing: Direction;
  /** 4 × 4, in rows, from the head's own millimetres to camera axes. Only if `fields` asks. */
  matrix?: number[][];
}

/** 0, 0 is straight back along the lens's axis. */
export interface Gaze extends Direction {
  /** The angle from the line to the camera. */
  from_camera_deg: number;
}

/** What cannot be measured is left out. */
export interface Face {
  id: number;
  confidence: number;
  points: Point[];
  /** 0 to 1 for each point; under 0.5 it is hidden. */
  visibility?: number[];
  pose?: Pose;
  /** 0 to 1. */
  expression?: Record<Channel, number>;
  /** The channels whose part of the face is covered or turned away. They ease to 0. */
  unseen?: Channel[];
  /** 0 to 5, where 1 or more means present; unseen ones are left out. Only if `fields` asks. */
  action_units?: Partial<Record<ActionUnit, number>>;
  irises?: [subjectsRight: Point, subjectsLeft: Point];
  gaze?: Gaze;
  /** 0 to 1: how far the readings can be trusted, given size, blur, light and cover. */
  quality?: number;
  /** The 3D mask's vertices. Needs the option `mask`. */
  mask?: Point[];
}

/** What `fields` can choose. */
export type Field = Exclude<keyof Face, "id" | "confidence" | "mask"> | "pose.matrix";

export interface Crop {
  x: number;
  y: number;
  width: number;
  height: number;
  scale: number;
}

export interface Result<F extends Field = Field> {
  /** Counts the frames sent on this connection. */
  frame: number;
  /** The position in a video, or a camera frame's own time stamp. */
  time_ms: number;
  /** Largest first. */
  faces: Omit<Face, Exclude<Field, F extends "pose.matrix" ? "pose" : F>>[];
  dropped: number;
  crop: Crop | null;
}

export interface FrameInfo {
  /** Of the whole frame. */
  width: number;
  height: number;
  /** What was sent for it. */
  bytes: number;
  /** From the frame's arrival in the page to its result's. */
  delayMs: number;
  /** With the option `pictures`, the whole frame in colour. It is closed when `onResult` returns. */
  picture?: ImageBitmap;
}

export interface Ready {
  model: string;
  points: string[];
  outlines: number[][];
  mask_triangles: number[][];
  expressions: Channel[];
  limits: { message_bytes: number; pixels: number; max_faces: number; idle_s: number };
}

export interface Problem {
  code: string;
  message: string;
}

export type State = "connecting" | "ready" | "reconnecting" | "idle" | "closed";

export interface Options<F extends Field = Field> {
  /** Its http(s) address; by default, where this module came from. */
  server?: string;
  /** A function is asked at each connection. */
  token?: string | (() => string | Promise<string>);
  model?: string;
  maxFaces?: number;
  smoothing?: boolean;
  focalPx?: number;
  /** What a face carries, beside `id` and `confidence`. */
  fields?: readonly F[] | "all";
  /** Adds the 3D mask's vertices to each face. */
  mask?: boolean;
  /** Another stream's `neutral`, to start with. */
  neutral?: ArrayBuffer;
  /** Hands `onResult` the picture that each result came from. */
  pictures?: boolean;
  /** False sends whole frames. */
  crops?: boolean;
  /** Of the JPEGs, 0 to 1. */
  quality?: number;
  /** Frames are skipped while this many await their result. */
  maxInFlight?: number;
  onResult?: (result: Result<F>, frame: FrameInfo) => void;
  /** Called at each connection. */
  onReady?: (ready: Ready) => void;
  onState?: (state: State) => void;
  onError?: (problem: Problem) => void;
}

export class FaceStream<F extends Field = Field> {
  /** Starts at once. The source stays yours to play, pause and stop. */
  constructor(source: HTMLVideoElement | MediaStream, options?: Options<F>);
  readonly state: State;
  /** A JPEG of the resting face, while one is set. It is set again at each connection. */
  readonly neutral: ArrayBuffer | undefined;
  /** How long the oldest unanswered frame has waited; 0 if there is none. */
  readonly waitingMs: number;
  /** Forgets the faces and searches afresh, from `points` if they are given. */
  reset(points?: Point[]): void;
  /** Takes the next frame as the resting face. False if it has no face, or the server is lost. */
  setNeutral(): Promise<boolean>;
  clearNeutral(): void;
  close(): void;
}
