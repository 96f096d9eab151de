/**
 * The worker that draws the head. Where WebGL runs in software, a frame takes long enough to hold
 * up the camera's frames if the page drew it. It posts whether it is able to draw.
 */

import { morphed, readHead } from "./glb.js";

/**
 * @typedef {object} Look
 * @property {number} yaw Degrees, as in a pose; so are `pitch` and `roll`.
 * @property {number} pitch
 * @property {number} roll
 * @property {number[]} shiftMm To the right, and down.
 * @property {Record<string, number>} weights
 */

// Millimetres, in the camera's axes. The light is worked out at the vertices, which is cheaper.
const VERTEX_SHADER = `
  attribute vec3 position, normal, colour;
  uniform mat4 placing;
  uniform vec2 zoom;
  varying vec3 shade;
  void main() {
    vec3 at = (placing * vec4(position, 1)).xyz, n = normalize((placing * vec4(normal, 0)).xyz);
    vec3 lamp = normalize(vec3(-0.45, -0.5, -0.75));
    float light = 0.42 + 1.15 * max(dot(n, lamp), 0.0) + 0.2 * max(n.x, 0.0);
    float gloss = 0.04 * pow(max(dot(n, normalize(lamp - vec3(0, 0, 1))), 0.0), 24.0);
    float rim = 0.1 * pow(1.0 - min(abs(n.z), 0.999), 4.0);
    shade = pow(colour * (light + 3.0 * gloss) + rim * vec3(0.1, 0.8, 0.6), vec3(1.0 / 2.2));
    gl_Position = vec4(at.xy * zoom, at.z, 1) / vec4(1, -1, 300, 1) * 700.0 + vec4(0, 0, 0, at.z);
  }`;
const FRAGMENT_SHADER = `
  precision mediump float;
  varying vec3 shade;
  void main() { gl_FragColor = vec4(shade, 1); }`;
const IN_SOFTWARE = /SwiftShader|llvmpipe|Basic Render/;
const SOFTWARE_GAP_MS = 50; // every other frame, which leaves the processor to the camera's
const PIVOT_MM = [0, 20, 95]; // where a head turns on its neck
const LEAST_VIEW_MM = { width: 250, height: 330 };

/** @type {((look: Look, width: number, height: number) => void) | undefined} */
let draw;
const inSoftware = isInSoftware();
const leastGapMs = inSoftware ? SOFTWARE_GAP_MS : 0;
let drawnAtMs = 0;
let timer = 0;

onmessage = ({ data: { canvas, file, look, width, height } }) => {
  if (canvas) return postMessage(Boolean((draw = painterOn(canvas, file))));
  // Just after a result the processor is idle; later it has the next frame to encode and track.
  // So a look that comes too soon gives way to the next, and is drawn only if none follows.
  const isTooSoon = performance.now() < drawnAtMs + leastGapMs;
  clearTimeout(timer);
  timer = setTimeout(drawNow, isTooSoon ? leastGapMs : 0, look, width, height);
};

/** @param {Look} look @param {number} width @param {number} height */
function drawNow(look, width, height) {
  drawnAtMs = performance.now();
  draw?.(look, width, height);
}

/** Asked of a spare canvas, since a context's options cannot be changed once it is made. */
function isInSoftware() {
  const gl = new OffscreenCanvas(1, 1).getContext("webgl", { powerPreference: "low-power" });
  const named = gl?.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL;
  const renderer = gl?.getParameter(named ?? gl.RENDERER);
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return IN_SOFTWARE.test(renderer);
}

/** @param {OffscreenCanvas} canvas @param {ArrayBuffer} file */
function painterOn(canvas, file) {
  // Smooth edges take four samples of each pixel.
  const gl = canvas.getContext("webgl", { powerPreference: "low-power", antialias: !inSoftware });
  if (!gl) return;
  canvas.addEventListener("webglcontextlost", () => postMessage(false));
  const [head, program] = [readHead(file), programIn(gl)];
  const setters = ["position", "normal", "colour"].map((name) => attribute(gl, program, name));
  const [placing, zoom] = ["placing", "zoom"].map((name) => gl.getUniformLocation(program, name));
  const [setPositions, setNormals, setColours] = setters;
  setColours(head.colours);
  gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, head.triangles, gl.STATIC_DRAW);
  gl.enable(gl.DEPTH_TEST);
  gl.enable(gl.CULL_FACE);

  /** @param {Look} look @param {number} width @param {number} height */
  return (look, width, height) => {
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    const pxPerMm = Math.min(width / LEAST_VIEW_MM.width, height / LEAST_VIEW_MM.height);
    gl.viewport(0, 0, width, height);
    gl.uniform2f(zoom, (2 * pxPerMm) / width, (2 * pxPerMm) / height);
    gl.uniformMatrix4fv(placing, false, placingOf(look).toFloat32Array());
    setPositions(morphed(head.positions, look.weights));
    setNormals(morphed(head.normals, look.weights));
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.drawElements(gl.TRIANGLES, head.triangles.length, gl.UNSIGNED_SHORT, 0);
  };
}

/** @param {Look} look */
function placingOf({ yaw, pitch, roll, shiftMm: [x, y] }) {
  return new DOMMatrix()
    .translate(x, y + 2 * PIVOT_MM[1], 30)
    .rotateAxisAngle(0, 1, 0, -yaw)
    .rotateAxisAngle(1, 0, 0, -pitch)
    .rotateAxisAngle(0, 0, 1, roll)
    .translate(...PIVOT_MM.map((mm) => -mm));
}

/** @param {WebGLRenderingContext} gl */
function programIn(gl) {
  const program = gl.createProgram();
  for (const source of [VERTEX_SHADER, FRAGMENT_SHADER]) {
    const kind = source === VERTEX_SHADER ? gl.VERTEX_SHADER : gl.FRAGMENT_SHADER;
    const shader = /** @type {WebGLShader} */ (gl.createShader(kind));
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  return program;
}

/**
 * Returns what sets its three numbers for each vertex.
 * @param {WebGLRenderingContext} gl @param {WebGLProgram} program @param {string} name
 */
function attribute(gl, program, name) {
  const [buffer, place] = [gl.createBuffer(), gl.getAttribLocation(program, name)];
  gl.enableVertexAttribArray(place);
  return (/** @type {Float32Array} */ values) => {
    gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
    gl.bufferData(gl.ARRAY_BUFFER, values, gl.DYNAMIC_DRAW);
    gl.vertexAttribPointer(place, 3, gl.FLOAT, false, 0, 0);
  };
}
