"""Many cameras at 30 frames a second, from frames encoded beforehand so that they cost little."""

import asyncio
import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from websockets.asyncio.client import ClientConnection, connect
from websockets.sync.client import connect as connect_sync

from facewire.formats.media.video import read_frames
from facewire.types import Image
from harness.h264 import h264_units

FPS = 30
SETTLE_S = 2.0  # streams start with a search, so their first delays and costs are left out
_KEY_FRAMES = 60
_COUNTS = re.compile(rb'"frame":(\d+).*"dropped":(\d+)')


@dataclass
class Footage:
    """A clip played to and fro, so that it loops without a jump."""

    whole: list[bytes]
    cropped: list[bytes]  # as the server asked for them in one run
    h264: list[bytes]  # 300 kbit/s

    def of_kind(self, kind: str) -> list[bytes]:
        return {"jpeg": self.whole, "crops": self.cropped, "h264": self.h264}[kind]


@dataclass
class Tally:
    sent: int = 0
    answered: int = 0
    dropped: int = 0
    with_face: int = 0
    cpu_ms: float = 0.0  # all that the server's process spent, over its answers
    delays_ms: list[float] = field(default_factory=list)

    def figures(self) -> dict[str, float]:
        median, p99, worst = np.percentile(self.delays_ms, [50, 99, 100]).round(1).tolist()
        return {
            "median_ms": median,
            "p99_ms": p99,
            "worst_ms": worst,
            "dropped_percent": round(100 * self.dropped / self.sent, 2),
            "unaccounted": self.sent - self.answered - self.dropped,
            "with_face_percent": round(100 * self.with_face / self.answered, 1),
        }


def record(url: str, clip: Path) -> Footage:
    images = [frame.image for frame in islice(read_frames(clip, colour=True), 300)]
    images += images[-2:0:-1]
    units = h264_units(images, g=str(_KEY_FRAMES), b="300k", preset="veryfast", profile="baseline")
    footage, crop = Footage([], [], units), None
    with connect_sync(f"{url}?mode=every", proxy=None) as socket:
        socket.recv()
        for image in images:
            footage.whole.append(_jpeg(image))
            footage.cropped.append(_cropped(image, crop) if crop else footage.whole[-1])
            socket.send(footage.cropped[-1])
            crop = json.loads(socket.recv())["crop"]
    return footage


def _jpeg(image: Image) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def _cropped(image: Image, crop: dict) -> bytes:
    """In grey, as the clients send it."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    region = grey[crop["y"] :, crop["x"] :][: crop["height"], : crop["width"]]
    size = [round(crop[side] * crop["scale"]) for side in ("width", "height")]
    small = cv2.resize(region, size, interpolation=cv2.INTER_AREA)
    return json.dumps({"crop": crop}).encode() + b"\n" + _jpeg(small)


async def run_cameras(
    url: str, footage: Footage, count: int, kind: str, seconds: float, cpu_s: Callable[[], float]
) -> Tally:
    """The cameras come on one by one, at random places in the clip and in the frame's period."""
    tally, random = Tally(), np.random.default_rng(0)
    counted_s = time.perf_counter() + count / FPS + SETTLE_S

    async def start(number: int) -> None:
        await asyncio.sleep((number + random.random()) / FPS)
        first = _KEY_FRAMES * int(random.integers(len(footage.whole) // _KEY_FRAMES))
        camera = Camera(footage, kind, first, tally)
        await camera.run(url, counted_s + seconds, counted_s)

    async def meter() -> None:
        await asyncio.sleep(counted_s - time.perf_counter())
        before_s, answered = cpu_s(), tally.answered
        await asyncio.sleep(seconds)
        tally.cpu_ms = 1000 * (cpu_s() - before_s) / (tally.answered - answered)

    await asyncio.gather(meter(), *map(start, range(count)))
    return tally


class Camera:
    """Sends on its clock, answered or not, and times each frame from when it was due."""

    def __init__(self, footage: Footage, kind: str, first_frame: int, tally: Tally) -> None:
        self._footage, self._kind, self._first, self._tally = footage, kind, first_frame, tally
        self._messages = footage.of_kind("jpeg" if kind == "crops" else kind)

    async def run(self, url: str, end_s: float, counted_s: float = 0, polite: bool = True) -> None:
        url += "?video=h264" * (self._kind == "h264")
        async with connect(url, proxy=None, compression=None, ping_interval=None) as socket:
            ready = json.loads(await socket.recv())
            assert ready["type"] == "ready", ready
            start_s = time.perf_counter()
            due_s = np.arange(start_s, max(end_s, start_s + 1 / FPS), 1 / FPS).tolist()
            async with asyncio.timeout(len(due_s) / FPS + 30):
                await asyncio.gather(
                    self._send(socket, due_s), self._read(socket, due_s, counted_s)
                )
            if not polite:
                socket.transport.abort()

    async def _send(self, socket: ClientConnection, due_s: list[float]) -> None:
        for index, at_s in enumerate(due_s, self._first):
            await asyncio.sleep(at_s - time.perf_counter())
            await socket.send(self._messages[index % len(self._messages)])
            self._tally.sent += 1

    async def _read(self, socket: ClientConnection, due_s: list[float], counted_s: float) -> None:
        frame, tally = -1, self._tally
        while frame < len(due_s) - 1:
            text = await socket.recv(decode=False)
            counts = _COUNTS.search(text)
            assert counts, text
            frame, dropped = map(int, counts.groups())
            tally.answered += 1
            tally.dropped += dropped
            tally.with_face += b'"faces":[]' not in text
            if due_s[frame] >= counted_s:
                tally.delays_ms.append(1000 * (time.perf_counter() - due_s[frame]))
            if self._kind == "crops":
                self._messages = self._footage.of_kind(
                    "jpeg" if b'"crop":null' in text else "crops"
                )
