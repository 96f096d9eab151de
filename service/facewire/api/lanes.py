"""Where a stream's next frame is worked on, so that a costly stream delays only its own kind."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_INLINE_S = 0.005  # every other stream waits for work on the event loop
_ORDINARY_S = 0.1
_FADE = 0.5  # of a cost at each frame, so that one cheap frame does not hide a costly habit

_ordinary = ThreadPoolExecutor(2, "frames")
_costly = ThreadPoolExecutor(1, "costly-frames")

T = TypeVar("T")


class LanePicker:
    """One stream's choice of lane, from how its work looks and the CPU time of that before it."""

    def __init__(self) -> None:
        self._cost_s = 0.0

    async def run(self, work: Callable[[], T], is_light: bool, is_costly: bool = False) -> T:
        # Light work costs little more than handing it to a thread, so it is done here.
        if is_light and self._cost_s < _INLINE_S:
            return self._timed(work)
        lane = _costly if is_costly or self._cost_s > _ORDINARY_S else _ordinary
        return await asyncio.wrap_future(lane.submit(self._timed, work))

    def _timed(self, work: Callable[[], T]) -> T:
        start_s = time.thread_time()
        try:
            return work()
        finally:
            self._cost_s = max(time.thread_time() - start_s, _FADE * self._cost_s)
