"""uvicorn's protocols, made proof against silent and flooding peers.

Neither uvicorn nor websockets has a public hook for this, so pyproject.toml caps both. To raise a
cap, run the tests of floods and stalled requests in tests/api with the new version.
"""

import asyncio
import time
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol

_SLICE_BYTES = 2048
_TURN_S, _REST_S = 0.001, 0.005


class WebSocket(WebSocketsSansIOProtocol):
    """Parses in short turns: one read can hold 40,000 tiny messages, and would stall every stream.

    What is left at the end of a turn waits, as bytes, behind the messages in the queue.
    """

    queue: asyncio.Queue[Any]
    _paused = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.read_paused = True  # stops uvicorn pausing at every message, for two system calls each

    def data_received(self, data: bytes) -> None:
        end_s, done = time.perf_counter() + _TURN_S, 0
        if not self.queue.empty():
            self._pause()
        while done < len(data) and not self.transport.is_closing():
            if done and time.perf_counter() > end_s:
                self.queue.put_nowait(data[done:])
                self._pause()
                return
            size = max(_SLICE_BYTES, 4 * len(self.conn.reader.buffer))  # long strides in a long one
            super().data_received(data[done : done + size])
            done += size

    async def receive(self) -> Any:
        while True:
            if self._paused and self.queue.empty():
                self._paused = False
                self.transport.resume_reading()
            if not isinstance(message := await self.queue.get(), bytes):
                return message
            await asyncio.sleep(_REST_S)
            self.data_received(message)

    def _pause(self) -> None:
        if not self.close_sent:  # after that, messages are thrown away as they come
            self._paused = True
            self.transport.pause_reading()


class Http(HttpToolsProtocol):
    """Hangs up on a peer that goes silent before its request is complete.

    uvicorn itself times out only the silence between two requests.
    """

    _heard_s = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._heard_s = self.loop.time()
        self._watch()

    def connection_lost(self, exc: Exception | None) -> None:
        self._watchdog.cancel()
        super().connection_lost(exc)

    def handle_websocket_upgrade(self) -> None:
        self._watchdog.cancel()
        super().handle_websocket_upgrade()

    def data_received(self, data: bytes) -> None:
        self._heard_s = self.loop.time()
        super().data_received(data)

    def _watch(self) -> None:
        peers_turn = not self.cycle or self.cycle.more_body or self.cycle.response_complete
        if peers_turn and self.loop.time() - self._heard_s > self.timeout_keep_alive:
            self.transport.abort()
        else:
            self._watchdog: asyncio.TimerHandle = self.loop.call_later(1, self._watch)
