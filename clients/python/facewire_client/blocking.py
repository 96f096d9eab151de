"""The client for programs with no event loop: the same coroutines, on a wire that blocks."""

import ssl
from collections.abc import Callable, Coroutine, Iterable, Iterator
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from facewire_client.client import AsyncClient
from facewire_client.messages import Options, Ready, Result
from facewire_client.stream import AsyncStream, Frame
from facewire_client.wires import BlockingWire

P = ParamSpec("P")
T = TypeVar("T")


def _finish(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise AssertionError("nothing pauses on a blocking wire")


def _blocking(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Any, P], T]:
    @wraps(method)
    def call(self: Any, /, *arguments: P.args, **options: P.kwargs) -> T:
        return _finish(method(self._inner, *arguments, **options))

    return call


class Stream:
    """One tracker on the server, which answers every frame. `Client.stream` opens it."""

    def __init__(self, inner: AsyncStream) -> None:
        self._inner = inner
        self.ready: Ready = inner.ready

    track = _blocking(AsyncStream.track)
    reset = _blocking(AsyncStream.reset)
    set_neutral = _blocking(AsyncStream.set_neutral)
    clear_neutral = _blocking(AsyncStream.clear_neutral)
    close = _blocking(AsyncStream.close)

    @property
    def bytes_sent(self) -> int:
        return self._inner.bytes_sent

    def track_all(self, frames: Iterable[Frame], fps: float = 30) -> Iterator[Result]:
        """As `track` for each frame, but faster: the next is encoded while the server works."""
        results = self._inner.track_all(frames, fps)

        async def following() -> Result | None:
            return await anext(results, None)

        while result := _finish(following()):
            yield result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _OnBlockingWire(AsyncClient):
    _WIRE = BlockingWire


class Client:
    """A connection to the server at `url`. `tls` can trust a certificate of your own."""

    def __init__(
        self,
        url: str,
        token: str | None = None,
        timeout_s: float = 120,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self._inner = _OnBlockingWire(url, token, timeout_s, tls)

    landmarks = _blocking(AsyncClient.landmarks)
    upload_labels = _blocking(AsyncClient.upload_labels)
    upload_video = _blocking(AsyncClient.upload_video)
    upload_model = _blocking(AsyncClient.upload_model)
    download_video = _blocking(AsyncClient.download_video)
    download_model = _blocking(AsyncClient.download_model)
    download_results = _blocking(AsyncClient.download_results)
    start_job = _blocking(AsyncClient.start_job)
    track_video = _blocking(AsyncClient.track_video)
    study = _blocking(AsyncClient.study)
    jobs = _blocking(AsyncClient.jobs)
    job = _blocking(AsyncClient.job)
    cancel = _blocking(AsyncClient.cancel)
    wait = _blocking(AsyncClient.wait)
    request = _blocking(AsyncClient.request)
    close = _blocking(AsyncClient.close)

    def stream(self, crops: bool = True, quality: int = 80, **options: Unpack[Options]) -> Stream:
        return Stream(_finish(self._inner.open_stream(crops, quality, **options)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
