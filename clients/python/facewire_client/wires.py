"""The two ways to wait for the server: by blocking, and on asyncio. Nothing else differs.

All that is above this is written once, as coroutines. On a blocking wire they never pause.
"""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO, NamedTuple, TypeVar

import httpx
import websocket

from facewire_client.messages import FacewireError

_CHUNK_BYTES = 2**20

T = TypeVar("T")


class Socket(NamedTuple):
    send: Callable[[str | bytes], Awaitable[object]]
    receive: Callable[[], Awaitable[str | bytes]]
    close: Callable[[], Awaitable[object]]


class BlockingWire:
    def __init__(self, headers: dict[str, str], timeout_s: float, tls: ssl.SSLContext) -> None:
        self._headers, self._timeout_s, self._tls = headers, timeout_s, tls
        self._http = httpx.Client(headers=headers, timeout=timeout_s, verify=tls)

    async def call(
        self, method: str, url: str, into: BinaryIO | None, **arguments: Any
    ) -> httpx.Response:
        """The answer's body is read; a good one goes to `into`, if that is given."""
        with _failing(httpx.TransportError), self._http.stream(method, url, **arguments) as answer:
            if into and answer.is_success:
                into.writelines(answer.iter_bytes())
            else:
                answer.read()
        return answer

    def body(self, file: BinaryIO) -> object:
        return file

    async def dial(self, url: str) -> Socket:
        async def guarded(act: Callable[..., T], *arguments: Any, **options: Any) -> T:
            with _failing(OSError, websocket.WebSocketException):
                return act(*arguments, **options)

        def send(message: str | bytes) -> object:
            return socket.send(message) if isinstance(message, str) else socket.send_binary(message)

        socket = await guarded(
            websocket.create_connection,
            url,
            timeout=self._timeout_s,
            header=self._headers,
            sslopt={"context": self._tls},
            suppress_origin=True,
            redirect_limit=0,  # a redirect would be handed the token
            skip_utf8_validation=True,  # decoding checks it, and far faster
        )
        return Socket(
            partial(guarded, send), lambda: guarded(socket.recv), partial(guarded, socket.close)
        )

    async def sleep(self, time_s: float) -> None:
        time.sleep(time_s)

    async def work(self, slow: Callable[[], T]) -> T:
        return slow()

    async def close(self) -> None:
        self._http.close()


class AsyncioWire:
    def __init__(self, headers: dict[str, str], timeout_s: float, tls: ssl.SSLContext) -> None:
        self._headers, self._timeout_s, self._tls = headers, timeout_s, tls
        self._http = httpx.AsyncClient(headers=headers, timeout=timeout_s, verify=tls)

    async def call(
        self, method: str, url: str, into: BinaryIO | None, **arguments: Any
    ) -> httpx.Response:
        with _failing(httpx.TransportError):
            async with self._http.stream(method, url, **arguments) as answer:
                if into and answer.is_success:
                    async for chunk in answer.aiter_bytes(_CHUNK_BYTES):
                        await asyncio.to_thread(into.write, chunk)
                else:
                    await answer.aread()
        return answer

    async def body(self, file: BinaryIO) -> AsyncIterator[bytes]:
        while chunk := await asyncio.to_thread(file.read, _CHUNK_BYTES):
            yield chunk

    async def dial(self, url: str) -> Socket:
        from websockets import WebSocketException
        from websockets.asyncio.client import connect

        class Direct(connect):
            def process_redirect(self, exc: Exception) -> Exception:
                return exc  # a redirect would be handed the token

        async def guarded(act: Callable[..., Awaitable[T]], *arguments: Any) -> T:
            with _failing(OSError, WebSocketException):
                async with asyncio.timeout(self._timeout_s):
                    return await act(*arguments)

        socket = await guarded(
            lambda: Direct(
                url,
                additional_headers=self._headers,
                ssl=self._tls if url.startswith("wss") else None,
                open_timeout=None,
                ping_interval=None,
                compression=None,
                max_size=None,
            )
        )
        return Socket(
            partial(guarded, socket.send),
            lambda: guarded(socket.recv),
            partial(guarded, socket.close),
        )

    async def sleep(self, time_s: float) -> None:
        await asyncio.sleep(time_s)

    async def work(self, slow: Callable[[], T]) -> T:
        return await asyncio.to_thread(slow)

    async def close(self) -> None:
        await self._http.aclose()


Wire = AsyncioWire | BlockingWire


@contextmanager
def _failing(*kinds: type[Exception]) -> Iterator[None]:
    try:
        yield
    except kinds as error:
        cause = str(error) or "it timed out"
        raise FacewireError("connection", f"cannot reach the server: {cause}") from error
