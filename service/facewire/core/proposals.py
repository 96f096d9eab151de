"""Places where a face might be, from our own proposer and from Viola-Jones."""

import math
import threading
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import cv2.data
import numpy as np

from facewire.boosted.proposer import WINDOW_PX, WINDOW_UNIT_PX, Proposer
from facewire.shapes.patch import shrink_gray
from facewire.shapes.procrustes import Similarity
from facewire.types import Gray, Image

FRONTAL = 1  # among the proposer's views
_LEAST_LOG_ODDS = -2.0
_MOST_WINDOWS = 60
# For each view: the cascade, whether it looks in a mirror, the face unit as a share of its box,
# and the face's middle from the box's, in boxes.
_CASCADES = (
    ("haarcascade_profileface.xml", False, 0.48, -0.17 + 0.1j),
    ("haarcascade_frontalface_alt2.xml", False, 0.52, 0.11j),
    ("haarcascade_profileface.xml", True, 0.48, 0.17 + 0.1j),
)
_CASCADE_LOCK = threading.Lock()  # a cascade keeps scratch state


class Proposal(NamedTuple):
    score: float
    view: int
    placement: Similarity  # of a face of unit size, in the image


class Region(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int


def same_place(one: Similarity, other: Similarity, units: float = 0.6) -> bool:
    sizes = one.scale, other.scale
    return abs(one.shift - other.shift) < units * max(sizes) and max(sizes) < 1.7 * min(sizes)


def reduce(image: Image, region: Region, step_px: float) -> tuple[Gray, Similarity]:
    """A region with one pixel for every `step_px`, and the way from it back to the image."""
    shrink = 1 << int(math.log2(max(step_px, 1)))
    left, top = max(region.left, 0), max(region.top, 0)
    part = image[top : max(region.bottom, 0), left : max(region.right, 0)]
    back = Similarity(step_px + 0j, complex(left, top) + (step_px - 1) / 2 * (1 + 1j))
    if min(part.shape[:2]) < 2 * step_px:
        return np.zeros((1, 1), np.uint8), back
    small = shrink_gray(
        part[: len(part) // shrink * shrink, : part.shape[1] // shrink * shrink], shrink
    )
    return np.asarray(cv2.resize(small, None, fx=shrink / step_px, fy=shrink / step_px)), back


def propose(proposer: Proposer, image: Image, region: Region, unit_px: float) -> list[Proposal]:
    """Faces of about one size; a face may reach a little past the region."""
    small, back = reduce(image, region, unit_px / WINDOW_UNIT_PX)
    margin = WINDOW_PX // 4
    padded = cv2.copyMakeBorder(small, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    found = proposer.scan(np.asarray(padded))
    found = found[found[:, 0] > _LEAST_LOG_ODDS]
    return [
        Proposal(
            score,
            int(view),
            back.after(Similarity(WINDOW_UNIT_PX + 0j, complex(x - margin, y - margin))),
        )
        for score, view, x, y in found[np.argsort(-found[:, 0])[:_MOST_WINDOWS]].tolist()
    ]


def viola_jones(image: Image, view: int, side_px: int) -> list[Proposal]:
    """Scans the image at this length of its longer side, which sets the cost and the least face."""
    name, mirrored, unit_share, middle = _CASCADES[view]
    height, width = image.shape[:2]
    small, back = reduce(image, Region(0, 0, width, height), max(height, width, side_px) / side_px)
    with _CASCADE_LOCK:
        boxes = _cascade(name).detectMultiScale(cv2.flip(small, 1) if mirrored else small, 1.2, 2)
    proposals = []
    for x, y, side, _ in np.reshape(boxes, (-1, 4)).tolist():
        left = small.shape[1] - x - side if mirrored else x
        at = complex(left, y) + side * (0.5 + 0.5j + middle)
        proposals.append(Proposal(0.0, view, back.after(Similarity(side * unit_share + 0j, at))))
    return proposals


@cache
def _cascade(name: str) -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(str(Path(cv2.data.haarcascades) / name))


def best_of_each_place(proposals: list[Proposal], most: int) -> list[Proposal]:
    kept: list[Proposal] = []
    for proposal in sorted(proposals, key=lambda proposal: -proposal.score):
        if len(kept) == most:
            break
        rivals = (other for other in kept if other.view == proposal.view)
        if not any(same_place(proposal.placement, other.placement) for other in rivals):
            kept.append(proposal)
    return kept
