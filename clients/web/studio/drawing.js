/** Faces as SVG paths, in the frame's own pixels. The style sheet gives them width and colour. */

import { svg } from "./dom.js";

/** @import { Face, Point, Pose } from "../types.js" */
/** @typedef {(Point | null)[]} Shape Null where a point is not placed. */

// As shares of the face's size: an iris's radius, and a ray that is seen from the side.
const IRIS_SIZES = 0.035;
const GAZE_SIZES = 0.7;

/**
 * Lines of no length, which round caps turn into dots.
 * @param {Shape} points
 */
export function dots(points) {
  return points.map((point) => (point ? `M${point}h0` : "")).join("");
}

/** @param {Shape} points @param {number[][]} polylines */
export function lines(points, polylines) {
  const edges = polylines.flatMap((line) =>
    line.slice(1).map((to, i) => [points[line[i]], points[to]]),
  );
  return edges.map(([from, to]) => (from && to ? `M${from}L${to}` : "")).join("");
}

/**
 * Each edge once, though two triangles share it.
 * @param {number[][]} triangles
 */
export function edgesOf(triangles) {
  const edges = triangles.flatMap(([a, b, c]) => [
    [a, b],
    [b, c],
    [c, a],
  ]);
  return [...new Map(edges.map((edge) => [String(edge.sort()), edge])).values()];
}

/** @param {string} name @param {string} d */
export function path(name, d) {
  return svg("path", { class: name, d });
}

/**
 * Outlines and points, the hidden ones dimmed.
 * @param {Shape} points
 * @param {boolean[]} hidden
 * @param {number[][]} outlines
 */
export function drawShape(points, hidden, outlines) {
  const seen = points.map((point, i) => (hidden[i] ? null : point));
  const unseen = points.map((point, i) => (hidden[i] ? point : null));
  return [
    path("outlines", lines(seen, outlines)),
    path("points hidden", dots(unseen)),
    path("points", dots(seen)),
  ];
}

/**
 * The head's own right, up and forward.
 * @param {Pose} pose
 * @param {Point} origin
 * @param {number} length
 */
export function drawAxes({ yaw, pitch, roll }, [x, y], length) {
  const rotation = new DOMMatrix().rotate(0, -yaw, 0).rotate(-pitch, 0, 0).rotate(0, 0, roll);
  const tips = { x: { x: length }, y: { y: -length }, z: { z: -length } };
  return Object.entries(tips).map(([name, tip]) => {
    const turned = rotation.transformPoint(tip);
    return path(`axis ${name}`, `M${x},${y}l${turned.x},${turned.y}`);
  });
}

/**
 * A ring on each iris that can be seen, and a ray along the gaze.
 * @param {Face} face
 * @param {number} size Of the face.
 */
export function drawEyes({ irises, gaze, pose, expression, unseen = [] }, size) {
  if (!irises || !gaze || !pose) return [];
  const open = irises.filter((_, i) => {
    const blink = i ? "eyeBlinkLeft" : "eyeBlinkRight";
    return !unseen.includes(blink) && (expression?.[blink] ?? 0) < 0.5;
  });
  const [yaw, pitch] = [gaze.yaw, gaze.pitch].map((degrees) => (degrees * Math.PI) / 180);
  const [x, y, z] = pose.position_mm;
  const nearer = Math.cos(yaw) * Math.cos(pitch);
  // In perspective, so that a look into the lens has no length, wherever the face is.
  const across = [
    Math.sin(yaw) * Math.cos(pitch) + (nearer * x) / z,
    (nearer * y) / z - Math.sin(pitch),
  ];
  const ray = across.map((share) => GAZE_SIZES * size * share);
  return [
    path("gaze", open.map((iris) => `M${iris}l${ray}`).join("")),
    ...open.map(([cx, cy]) => svg("circle", { class: "iris", cx, cy, r: IRIS_SIZES * size })),
  ];
}

/**
 * The square around the placed points; undefined if there are none.
 * @param {Shape} points
 */
export function bounds(points) {
  const placed = points.filter((point) => point !== null);
  if (!placed.length) return undefined;
  const [xs, ys] = [placed.map(([x]) => x), placed.map(([, y]) => y)];
  const [left, right, top, bottom] = [
    Math.min(...xs),
    Math.max(...xs),
    Math.min(...ys),
    Math.max(...ys),
  ];
  return {
    x: (left + right) / 2,
    y: (top + bottom) / 2,
    size: Math.max(right - left, bottom - top),
  };
}

/**
 * Whole coordinates are pixels' centres, so a picture starts at -0.5.
 * @param {{width: number, height: number}} size
 */
export function pictureBox({ width, height }) {
  return { x: -0.5, y: -0.5, width, height };
}
