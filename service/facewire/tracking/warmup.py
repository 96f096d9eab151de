"""Compiling the kernels before the first real frame needs them."""

import hashlib
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np

from facewire.core.frame import Frame
from facewire.core.judge import Sighting
from facewire.kernels import clamp
from facewire.shapes.procrustes import Similarity
from facewire.tracking.model import Model
from facewire.tracking.people import Person
from facewire.tracking.track import Track
from facewire.tracking.tracker import StreamTracker

_SIDE_PX = 160


def warm_up(model: Model) -> None:
    """Search an empty frame, then follow a face in it whatever the judge says."""
    image, core = np.full((_SIDE_PX, _SIDE_PX), 128, np.uint8), model.core
    StreamTracker(model).update(image)
    frame = Frame.still(image)
    start_px = Similarity(_SIDE_PX / 4 + 0j, _SIDE_PX / 2 * (1 + 1j))(
        core.proposer.shapes[0].copy()
    )
    if fit := core.locator.locate(frame, start_px):
        shown = np.ones_like(fit.clear)  # or the mask would not study the face
        person = Person(core, fit)
        person.learn(core.reader.signature(core.reader.read(frame, fit)), fit)
        track = Track(model, person, Sighting(fit, 0.0, shown), smoothing=True)
        for _ in range(2):
            track.advance(frame)
            track.face(1)
        track.follow(frame)
    if (mark := _mark()) and not mark.exists():
        with suppress(OSError):
            mark.touch()


def kernels_cached() -> bool:
    """Whether an earlier run compiled the kernels, from this source and for this processor."""
    mark = _mark()
    return mark is not None and mark.exists()


def _mark() -> Path | None:
    """Named as numba's own cache files are, so that whatever clears those clears it too."""
    some_kernel: Any = clamp
    if (folder := some_kernel.stats.cache_path) is None:
        return None
    processor = some_kernel.targetctx.codegen().magic_tuple()  # what numba files a kernel under
    made_for = sys.version, numba.__version__, processor, Path(__file__).stat().st_mtime
    return Path(folder) / f"warm-{hashlib.sha256(repr(made_for).encode()).hexdigest()[:16]}.nbi"
