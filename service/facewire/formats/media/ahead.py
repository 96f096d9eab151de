"""Frames read on another thread while the last ones are tracked."""

from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from contextvars import copy_context
from queue import Empty, Queue
from threading import Event, Thread

from facewire.formats.media.frame import DecodedFrame

_FRAMES_AHEAD = 6
_POLL_S = 0.1  # a source may stall for good, and on Windows an endless wait would block Ctrl+C
_LAST_READ_S = 1.0


def read_ahead(
    frames: Iterator[DecodedFrame], stop: Callable[[], bool] | None = None, drop_late: bool = False
) -> Generator[DecodedFrame, None, None]:
    """The same frames, until `stop()`. With `drop_late`, only the newest of those that wait."""
    waiting: Queue[DecodedFrame | BaseException | None] = Queue(_FRAMES_AHEAD)
    unwanted = Event()

    def empty() -> None:
        with suppress(Empty):
            while True:
                waiting.get_nowait()

    def read() -> None:
        try:
            for frame in frames:
                if unwanted.is_set():
                    return
                if drop_late:
                    empty()
                waiting.put(frame)
            waiting.put(None)
        except BaseException as error:
            waiting.put(error)

    # A job reports its progress, and learns that it is cancelled, through the context.
    reader = Thread(target=copy_context().run, args=[read], daemon=True)
    reader.start()
    try:
        while not (stop and stop()):
            try:
                item = waiting.get(timeout=_POLL_S)
            except Empty:
                continue
            if item is None:
                return
            if isinstance(item, BaseException):
                raise item
            yield item
    finally:
        unwanted.set()
        empty()
        reader.join(_LAST_READ_S)
