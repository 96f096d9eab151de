"""The messages that a stream has read and not yet handled."""

import asyncio
from collections import deque
from typing import NamedTuple

_MAX_COMMANDS = 8


class Arrival(NamedTuple):
    frame: int
    data: bytes
    at_s: float


class Inbox:
    """Holds one frame and a few commands, in order. When it is full, `put` waits.

    With `newest_wins`, a frame does not wait for the one before it, but takes its place.
    """

    def __init__(self, newest_wins: bool) -> None:
        self._newest_wins = newest_wins
        self._waiting: deque[Arrival | str] = deque()
        self._frame: Arrival | None = None
        self._filled, self._taken = asyncio.Event(), asyncio.Event()

    def __len__(self) -> int:
        return len(self._waiting)

    async def put(self, message: Arrival | str) -> bool:
        """True if a frame was dropped to make room."""
        is_frame = isinstance(message, Arrival)
        while len(self) > _MAX_COMMANDS or (is_frame and self._frame and not self._newest_wins):
            self._taken.clear()
            await self._taken.wait()
        dropped = None
        if isinstance(message, Arrival):
            dropped, self._frame = self._frame, message
        if dropped:
            self._waiting.remove(dropped)
        self._waiting.append(message)
        self._filled.set()
        return dropped is not None

    async def get(self) -> Arrival | str:
        """Always gives way first, so that a stream with a backlog cannot starve the others."""
        if self._waiting:
            await asyncio.sleep(0)
        else:
            self._filled.clear()
            await self._filled.wait()
        message = self._waiting.popleft()
        if message is self._frame:
            self._frame = None
        self._taken.set()
        return message
