"""Compiling the kernels before the first real frame needs them."""

import hashlib
import math
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np

from facewire.core.frame import Frame
from facewire.core.observer import Observer
from facewire.core.viola_jones import shows_frontal_face
from facewire.held import hold
from facewire.kernels import clamp, frozen
from facewire.mask.channels import CHANNELS
from facewire.shapes.procrustes import Similarity
from facewire.shapes.stretch import full_range
from facewire.tracking.action_units import action_units
from facewire.tracking.model import Model
from facewire.tracking.people import People, Person
from facewire.tracking.track import Track
from facewire.tracking.tracker import StreamTracker

_SIDE_PX = 160


def warm_up(model: Model) -> None:
    """Search an empty frame, then follow a face in it whatever the judge says."""
    image, core = np.full((_SIDE_PX, _SIDE_PX), 128, np.uint8), model.core
    tracker = StreamTracker(model)
    for _ in range(2):
        tracker.update(image)
    shows_frontal_face(full_range(frozen(image), _SIDE_PX))
    frame = Frame.still(image)
    start_px = Similarity(_SIDE_PX / 4 + 0j, _SIDE_PX / 2 * (1 + 1j))(
        core.proposer.shapes[0].copy()
    )
    if sighting := Observer(hold(core.parts.value._replace(hopeful=-math.inf))).sight(
        frame, start_px, math.inf
    ):
        people, track = People(core), Track(model, Person(core), sighting, smoothing=True)
        track.person.learn(np.ones_like(track.person.signature), 0j)
        for _ in range(2):
            track.advance(frame, people)
            track.face(1)
        action_units(np.zeros(len(CHANNELS)), 0.0)
        track.follow(frame)
    if (mark := _mark(model)) and not mark.exists():
        with suppress(OSError):
            mark.touch()


def kernels_cached(model: Model) -> bool:
    """Whether an earlier run of this install compiled such a model's kernels for this processor."""
    mark = _mark(model)
    return mark is not None and mark.exists()


def _mark(model: Model) -> Path | None:
    """Named as numba's own cache files are, so that whatever clears those clears it too."""
    some_kernel: Any = clamp
    if (folder := some_kernel.stats.cache_path) is None:
        return None
    processor = some_kernel.targetctx.codegen().magic_tuple()  # what numba files a kernel under
    kind = type(model.method).__name__, model.locator is model.core.locator
    made_for = kind, sys.version, numba.__version__, processor, Path(__file__).stat().st_mtime
    return Path(folder) / f"warm-{hashlib.sha256(repr(made_for).encode()).hexdigest()[:16]}.nbi"
