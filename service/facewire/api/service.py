"""What the tracking routes of one process share: models, compiled kernels and room."""

import asyncio
import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from facewire.api.messages import PictureOptions
from facewire.errors import BusyError
from facewire.store.folder import DataFolder
from facewire.tracker import Tracker, compile_kernels, kernels_cached

log = logging.getLogger(__name__)


class Room:
    """Counts what is under way, and refuses more than `limit`."""

    def __init__(self, limit: int, what: str) -> None:
        self._limit, self._what, self._taken = limit, what, 0

    @contextmanager
    def place(self) -> Iterator[None]:
        if self._taken >= self._limit:
            raise BusyError(f"the server has its limit of {self._limit} {self._what}; try later")
        self._taken += 1
        try:
            yield
        finally:
            self._taken -= 1


class Service:
    """Needs a running event loop, and starts compiling at once."""

    def __init__(self, folder: DataFolder, max_streams: int) -> None:
        self._folder = folder
        self.streams = Room(max_streams, "streams")
        self.pictures = Room(max_streams, "waiting pictures")
        self.compiled = asyncio.create_task(asyncio.to_thread(_compile))

    async def new_tracker(self, options: PictureOptions, smoothing: bool) -> Tracker:
        """The model's name is looked up in the store, and so is never taken for a path."""
        await asyncio.shield(self.compiled)
        model = await asyncio.to_thread(self._folder.models.load, options.model)
        return Tracker(model, options.max_faces, smoothing, options.focal_px)


def _compile() -> None:
    if not kernels_cached():
        log.info("compiling for this processor; only the first run waits for it")
    compile_kernels()
    gc.freeze()  # or each full collection walks all the libraries, and every stream waits for it
    log.info("ready")
