"""Thinning a mesh by merging vertices into their neighbours, so that those left do not move."""

import numpy as np
from scipy.sparse import coo_array

from facewire.types import Doubles, Floats, Indices

_TRIED_SHARE = 0.25  # of the vertices in a pass: the cheapest to lose
_LEAST_COSINE = 0.5  # between a triangle's normals before and after a merge


def simplify(
    vertices: Floats, triangles: Indices, looks: Floats, kept: Indices, count: int
) -> Indices:
    """Triangles over about `count` of the vertices, among them `kept` and those of open edges.

    A merge costs its distance from the planes that it replaces (Garland and Heckbert's quadrics),
    and the difference in `looks`: a row for each vertex, in the units of `vertices`.
    """
    points, triangles = np.c_[vertices, np.ones(len(vertices))], triangles.copy()
    quadrics, areas = _quadrics(points, triangles)
    kept = np.union1d(kept, _on_open_edges(triangles))
    while (left := len(np.unique(triangles))) > count:
        gone, into = _edges(triangles).T
        costs = np.einsum("ei,eij,ej->e", points[into], quadrics[gone], points[into])
        costs += areas[gone] * np.square(looks[gone] - looks[into]).sum(axis=1)
        order = np.argsort(np.where(np.isin(gone, kept), np.inf, costs), kind="stable")
        tried = order[: int(_TRIED_SHARE * 3 * left)]
        merges = _merge(vertices, triangles, np.c_[gone, into][tried], left - count)
        if not merges:
            break
        for sums in quadrics, areas:
            for one, other in merges:
                sums[other] += sums[one]
        triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    return triangles


def _merge(
    vertices: Floats, triangles: Indices, edges: Indices, most: int
) -> list[tuple[int, int]]:
    """Makes, in place, those merges that touch no earlier one and neither pinch nor fold."""
    owners = np.repeat(np.arange(len(triangles)), 3)
    fans = coo_array((np.ones(len(owners)), (triangles.ravel(), owners))).tolil().rows
    merges: list[tuple[int, int]] = []
    touched: set[int] = set()
    for gone, into in edges.tolist():
        if gone in touched or into in touched or len(merges) == most:
            continue
        before = triangles[fans[gone]]
        ring = set(before.ravel().tolist())
        shared = ring.intersection(triangles[fans[into]].ravel().tolist())
        after, stays = np.where(before == gone, into, before), (before != into).all(axis=1)
        old, new = _normals(vertices[np.r_[before[stays], after[stays]]]).reshape(2, -1, 3)
        lengths = np.linalg.norm(old, axis=1) * np.linalg.norm(new, axis=1)
        if len(shared) == 4 and ((old * new).sum(axis=1) > _LEAST_COSINE * lengths).all():
            triangles[fans[gone]] = after
            touched |= ring
            merges.append((gone, into))
    return merges


def _quadrics(points: Doubles, triangles: Indices) -> tuple[Doubles, Doubles]:
    """For each vertex, the squared distance from its triangles' planes, and their area."""
    normals = _normals(points[triangles, :3])
    sizes = np.linalg.norm(normals, axis=1) + 1e-12
    planes = np.c_[normals, -(normals * points[triangles[:, 0], :3]).sum(axis=1)]
    own = planes[:, :, None] * planes[:, None] / sizes[:, None, None]
    quadrics, areas = np.zeros((len(points), 4, 4)), np.zeros(len(points))
    np.add.at(quadrics, triangles, own[:, None])
    np.add.at(areas, triangles, sizes[:, None])
    return quadrics, areas


def _normals(corners: Floats | Doubles) -> Doubles:
    return np.asarray(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))


def _edges(triangles: Indices) -> Indices:
    return np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=2).reshape(-1, 2)


def _on_open_edges(triangles: Indices) -> Indices:
    edges, uses = np.unique(np.sort(_edges(triangles)), axis=0, return_counts=True)
    return np.asarray(edges[uses == 1].ravel())
