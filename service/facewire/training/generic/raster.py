"""Lighting and painting a triangle mesh."""

import numpy as np

from facewire.kernels import kernel
from facewire.types import Floats, Indices


@kernel
def _summed_normals(vertices: Floats, triangles: Indices) -> Floats:
    """Of the triangles at each vertex, each as long as its area is large."""
    normals = np.zeros_like(vertices)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        for axis in range(3):
            p, q = (axis + 1) % 3, (axis + 2) % 3
            part = (vertices[b, p] - vertices[a, p]) * (vertices[c, q] - vertices[a, q])
            part -= (vertices[b, q] - vertices[a, q]) * (vertices[c, p] - vertices[a, p])
            normals[a, axis] += part
            normals[b, axis] += part
            normals[c, axis] += part
    return normals


def vertex_normals(vertices: Floats, triangles: Indices) -> Floats:
    normals = _summed_normals(vertices, triangles)
    return np.asarray(normals / _lengths(normals)[:, None])


def vertex_areas(vertices: Floats, triangles: Indices) -> Floats:
    return _lengths(_summed_normals(vertices, triangles))


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + np.float32(1e-12))


@kernel
def paint(
    canvas: Floats, xs: Floats, ys: Floats, zs: Floats, shades: Floats, triangles: Indices
) -> Floats:
    """Paint the nearest surface onto a square canvas, and return its depth at each pixel."""
    depth = np.full(canvas.shape, 1e6, np.float32)
    last = len(canvas) - 1
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        bx, by, cx, cy = xs[b] - xs[a], ys[b] - ys[a], xs[c] - xs[a], ys[c] - ys[a]
        inverse = np.float32(1) / (bx * cy - cx * by)
        left, right = np.ceil(min(xs[a], xs[b], xs[c])), np.floor(max(xs[a], xs[b], xs[c]))
        top, bottom = np.ceil(min(ys[a], ys[b], ys[c])), np.floor(max(ys[a], ys[b], ys[c]))
        for y in range(max(int(top), 0), min(int(bottom), last) + 1):
            for x in range(max(int(left), 0), min(int(right), last) + 1):
                dx, dy = np.float32(x) - xs[a], np.float32(y) - ys[a]
                to_b, to_c = (dx * cy - cx * dy) * inverse, (bx * dy - dx * by) * inverse
                if to_b >= 0 and to_c >= 0 and to_b + to_c <= 1.0001:
                    z = zs[a] + to_b * (zs[b] - zs[a]) + to_c * (zs[c] - zs[a])
                    if z < depth[y, x]:
                        depth[y, x] = z
                        rise = to_b * (shades[b] - shades[a]) + to_c * (shades[c] - shades[a])
                        canvas[y, x] = shades[a] + rise
    return depth
