"""Frames in, results out, over one WebSocket."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import websocket

from facewire_client.messages import Crop, FacewireError, Ready, Result

if TYPE_CHECKING:
    from facewire_client.pixels import Pixels

Frame: TypeAlias = "bytes | Pixels"  # bytes are a JPEG, PNG or WebP, and go as they are

IN_FLIGHT = 3  # enough to keep both ends busy; more would make the crops stale


class Stream:
    """One tracker on the server, which answers every frame. `Client.stream` opens it."""

    def __init__(self, socket: websocket.WebSocket, crops: bool, quality: int) -> None:
        self._socket, self._crops, self._quality = socket, crops, quality
        self._crop: Crop | None = None
        self._size: tuple[int, int] | None = None
        self._unanswered = 0
        self._stale = 0  # how many of those came before a reset or a change of size
        self.bytes_sent = 0
        self.ready: Ready = self._receive()

    def track(self, frame: Frame, time_ms: float | None = None) -> Result:
        """Send one frame and wait for its result. After a bad frame's error, the stream goes on."""
        self._discard_answers()
        self._send_frame(frame, time_ms)
        return self._next_result()

    def track_all(self, frames: Iterable[Frame], fps: float = 30) -> Iterator[Result]:
        """As `track` for each frame, but faster: the next is encoded while the server works."""
        self._discard_answers()
        for index, frame in enumerate(frames):
            self._send_frame(frame, 1000 * index / fps)
            if self._unanswered == IN_FLIGHT:
                yield self._next_result()
        while self._unanswered:
            yield self._next_result()

    def reset(self, points: Sequence[Sequence[float]] | None = None) -> None:
        """Forget the faces and search afresh, from `points` if they are given."""
        self._size = None
        start = {} if points is None else {"points": [[float(x), float(y)] for x, y in points]}
        if start and len(start["points"]) != len(self.ready["points"]):
            raise ValueError(f"expected {len(self.ready['points'])} points")
        self._command({"type": "reset"} | start)

    def set_neutral(self) -> None:
        """Take the present expression as the resting face."""
        self._command({"type": "neutral"})

    def close(self) -> None:
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _command(self, command: dict[str, Any]) -> None:
        with connection_errors():
            self._socket.send(json.dumps(command, allow_nan=False))

    def _send_frame(self, frame: Frame, time_ms: float | None) -> None:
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
        with connection_errors():
            self._socket.send_binary(message)
        self._unanswered += 1
        self.bytes_sent += len(message)

    def _next_result(self) -> Result:
        self._unanswered -= 1
        is_stale, self._stale = self._stale > 0, max(self._stale - 1, 0)
        self._crop = None
        result: Result = self._receive()
        if self._crops and not is_stale:
            self._crop = result["crop"]
        return result

    def _discard_answers(self) -> None:
        """A loop over `track_all` that ended early leaves answers that nobody wants."""
        while self._unanswered:
            with suppress(FacewireError):
                self._next_result()

    def _receive(self) -> Any:
        with connection_errors():
            text = self._socket.recv()
        if not text:
            raise FacewireError("connection", "the server closed the stream")
        message = json.loads(text)
        if message["type"] == "error":
            raise FacewireError(message["code"], message["message"])
        return message


@contextmanager
def connection_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, websocket.WebSocketException) as error:
        raise FacewireError("connection", f"cannot reach the server: {error}") from error
