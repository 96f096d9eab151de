"""Frames in, results out, over one WebSocket."""

import json
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from facewire_client.messages import Crop, FacewireError, Ready, Result
from facewire_client.wires import Socket

if TYPE_CHECKING:
    from facewire_client.pixels import Pixels

Frame: TypeAlias = "bytes | Pixels"  # bytes are a JPEG, PNG or WebP, and go as they are

IN_FLIGHT = 3  # enough to keep both ends busy; more would make the crops stale


class AsyncStream:
    """One tracker on the server, which answers every frame. Use it from one task at a time."""

    def __init__(self, socket: Socket, ready: Ready, crops: bool, quality: int) -> None:
        self._socket, self._crops, self._quality = socket, crops, quality
        self._crop: Crop | None = None
        self._size: tuple[int, int] | None = None
        self._unanswered = 0
        self._stale = 0  # how many of those came before a reset or a change of size
        self._answers: deque[Any] = deque()  # to frames: read, and not yet handed over
        self._neutrals_due = self._neutral_faces = 0
        self.bytes_sent = 0
        self.ready = ready

    @classmethod
    async def on(cls, socket: Socket, crops: bool, quality: int) -> Self:
        return cls(socket, _unless_error(await _receive(socket)), crops, quality)

    async def track(self, frame: Frame, time_ms: float | None = None) -> Result:
        """Send one frame and wait for its result. After a bad frame's error, the stream goes on."""
        await self._discard_answers()
        await self._send_frame(frame, time_ms)
        return await self._next_result()

    async def track_all(
        self, frames: Iterable[Frame] | AsyncIterable[Frame], fps: float = 30
    ) -> AsyncIterator[Result]:
        """As `track` for each frame, but faster: the next is encoded while the server works."""
        await self._discard_answers()
        index = 0
        async for frame in frames if isinstance(frames, AsyncIterable) else _each(frames):
            await self._send_frame(frame, 1000 * index / fps)
            index += 1
            if self._unanswered == IN_FLIGHT:
                yield await self._next_result()
        while self._unanswered:
            yield await self._next_result()

    async def reset(self, points: Sequence[Sequence[float]] | None = None) -> None:
        """Forget the faces and search afresh, from `points` if they are given."""
        self._size = None
        start = {} if points is None else {"points": [[float(x), float(y)] for x, y in points]}
        if start and len(start["points"]) != len(self.ready["points"]):
            raise ValueError(f"expected {len(self.ready['points'])} points")
        await self._command({"type": "reset"} | start)

    async def set_neutral(self) -> int:
        """Take the present expression as the resting face. Returns how many faces there were."""
        self._neutrals_due += 1
        await self._command({"type": "neutral", "reply": True})
        while self._neutrals_due:
            await self._read()
        return self._neutral_faces

    async def clear_neutral(self) -> None:
        await self._command({"type": "clear_neutral"})

    async def close(self) -> None:
        await self._socket.close()

    async def _command(self, command: dict[str, Any]) -> None:
        await self._socket.send(json.dumps(command, allow_nan=False))

    async def _send_frame(self, frame: Frame, time_ms: float | None) -> None:
        header: dict[str, object] = {} if time_ms is None else {"time_ms": float(time_ms)}
        if isinstance(frame, bytes):
            self._size = None
        else:
            from facewire_client import pixels

            if (size := pixels.size_of(frame)) != self._size:
                self._size, self._stale, self._crop = size, self._unanswered, None
            header |= {"crop": self._crop} if self._crop else {}
            frame = pixels.encode(frame, self._crop, self._quality)
        message = json.dumps(header).encode() + b"\n" + frame
        self._unanswered += 1  # first, as a send that is cancelled has been written even so
        self.bytes_sent += len(message)
        await self._socket.send(message)

    async def _next_result(self) -> Result:
        await self._await_answer()
        self._unanswered -= 1
        is_stale, self._stale = self._stale > 0, max(self._stale - 1, 0)
        self._crop = None
        result: Result = _unless_error(self._answers.popleft())
        if self._crops and not is_stale:
            self._crop = result["crop"]
        return result

    async def _discard_answers(self) -> None:
        """A loop that ended early, or a cancelled call, leaves answers that nobody wants."""
        while self._unanswered:
            await self._await_answer()
            with suppress(FacewireError):
                await self._next_result()

    async def _await_answer(self) -> None:
        while not self._answers:
            await self._read()

    async def _read(self) -> None:
        message = await _receive(self._socket)
        if message["type"] == "neutral":
            self._neutrals_due -= 1
            self._neutral_faces = message["faces"]
        elif message["frame"] is None:  # an error that answers no frame
            _unless_error(message)
        else:
            self._answers.append(message)


async def _each(frames: Iterable[Frame]) -> AsyncIterator[Frame]:
    for frame in frames:
        yield frame


async def _receive(socket: Socket) -> Any:
    if not (text := await socket.receive()):
        raise FacewireError("connection", "the server closed the stream")
    return json.loads(text)


def _unless_error(message: Any) -> Any:
    if message["type"] == "error":
        raise FacewireError(message["code"], message["message"])
    return message
