/** Reads the server's head.glb. It knows that file's layout, and is no general glTF loader. */

/**
 * @typedef {{vertices: Uint16Array, offsets: Float32Array}} Moves Only of those that move.
 * @typedef {{rest: Float32Array, moves: Map<string, Moves>}} Morphable
 */

/** @param {ArrayBuffer} file */
export function readHead(file) {
  const jsonBytes = new DataView(file).getUint32(12, true);
  const json = new TextDecoder().decode(new Uint8Array(file, 20, jsonBytes));
  const { accessors, bufferViews, meshes } = JSON.parse(json);
  const { attributes, indices, targets } = meshes[0].primitives[0];

  /** @param {{bufferView: number}} holder */
  function bytesOf({ bufferView }) {
    const start = 28 + jsonBytes + bufferViews[bufferView].byteOffset;
    return file.slice(start, start + bufferViews[bufferView].byteLength);
  }

  /** @param {string} attribute @returns {Morphable} */
  function morphable(attribute) {
    const moves = new Map();
    for (const [i, channel] of meshes[0].extras.targetNames.entries()) {
      const { indices, values } = accessors[targets[i][attribute]].sparse;
      const vertices = new Uint16Array(bytesOf(indices));
      moves.set(channel, { vertices, offsets: new Float32Array(bytesOf(values)) });
    }
    return { rest: new Float32Array(bytesOf(accessors[attributes[attribute]])), moves };
  }

  return {
    positions: morphable("POSITION"),
    normals: morphable("NORMAL"),
    colours: new Float32Array(bytesOf(accessors[attributes.COLOR_0])),
    triangles: new Uint16Array(bytesOf(accessors[indices])),
  };
}

/** @param {Morphable} morphable @param {Record<string, number>} weights */
export function morphed({ rest, moves }, weights) {
  const values = rest.slice();
  for (const [channel, { vertices, offsets }] of moves) {
    const weight = weights[channel];
    for (let i = 0; weight && i < vertices.length; i++)
      for (let axis = 0; axis < 3; axis++)
        values[3 * vertices[i] + axis] += weight * offsets[3 * i + axis];
  }
  return values;
}
