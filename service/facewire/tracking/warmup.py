"""Compiling the kernels before the first real frame needs them."""

from pathlib import Path
from typing import Any

import numpy as np

from facewire.core.frame import Frame
from facewire.core.proposals import FRONTAL
from facewire.mask.head import Camera
from facewire.shapes.procrustes import Similarity
from facewire.tracking import smoothing
from facewire.tracking.model import Model
from facewire.tracking.track import Track
from facewire.tracking.tracker import StreamTracker

_SIDE_PX = 160


def warm_up(model: Model) -> None:
    """Search an empty frame, then follow a face in it whatever the confidence says."""
    image = np.full((_SIDE_PX, _SIDE_PX), 128, np.uint8)
    StreamTracker(model).update(image)
    middle = _SIDE_PX / 2 * (1 + 1j)
    frame = Frame(image, Similarity(1 + 0j, 0j), _SIDE_PX, _SIDE_PX, Camera(200.0, middle), 0.03)
    follower = model.method.follower(model.core)
    start_px = Similarity(_SIDE_PX / 4 + 0j, middle)(model.core.proposer.shapes[FRONTAL].copy())
    if sighting := follower.locate(frame, start_px):
        shown = np.ones_like(sighting.clear)  # or the mask would not study the face
        track = Track(1, follower, sighting._replace(clear=shown, facing=shown), smoothing=True)
        for _ in range(2):
            track.report(frame)
            track.follow(frame)


def kernels_cached() -> bool:
    """Whether an earlier run got as far as smoothing, which is among the last to be compiled."""
    last: Any = smoothing.hold_still
    return any(Path(last.stats.cache_path).glob("smoothing.hold_still*"))
