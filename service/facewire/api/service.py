"""What the tracking routes of one process share: models, compiled kernels and room."""

import asyncio
import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakSet

from facewire.api.messages import PictureOptions
from facewire.errors import BusyError
from facewire.formats.model import load_model
from facewire.store.folder import DataFolder
from facewire.tracker import Tracker
from facewire.tracking.model import Model
from facewire.tracking.warmup import kernels_cached, warm_up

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
        self._warm: WeakSet[Model] = WeakSet()
        self.compiled = asyncio.create_task(asyncio.to_thread(self._compile))

    async def new_tracker(self, options: PictureOptions, smoothing: bool) -> Tracker:
        await asyncio.shield(self.compiled)
        model = await asyncio.to_thread(self._load, options.model)
        return Tracker(model, options.max_faces, smoothing, options.focal_px)

    def _compile(self) -> None:
        if not kernels_cached(load_model("generic")):
            log.info("compiling for this processor; only the first run waits for it")
        for model in self._folder.models.describe_all():
            if model["bundled"]:
                self._load(model["name"])
        gc.freeze()  # or each full collection walks all the libraries, and every stream waits
        log.info("ready")

    def _load(self, name: str) -> Model:
        """The name is looked up in the store, and so is never taken for a path."""
        model = self._folder.models.load(name)
        if model not in self._warm:  # its kernels must not be compiled later, on the event loop
            warm_up(model)
            self._warm.add(model)
        return model
