"""One open stream: read messages, track frames, and answer."""

import asyncio
import math
import time
from functools import partial

import numpy as np
import orjson
from fastapi import WebSocket, WebSocketDisconnect

from facewire.api import metrics
from facewire.api.inbox import Arrival, Inbox
from facewire.api.lanes import LanePicker
from facewire.api.messages import (
    MAX_FRAME_PIXELS,
    Neutral,
    Reset,
    SentFrame,
    StreamOptions,
    decode_unit,
    is_light_unit,
    read_command,
    read_frame,
)
from facewire.core.frame import FRAME_MS
from facewire.errors import InputError, TooLargeError
from facewire.formats.media.h264 import H264Decoder
from facewire.formats.media.picture import EncodedPicture
from facewire.tracker import Tracker
from facewire.tracking.crop import Crop
from facewire.tracking.result import Result, choose_fields
from facewire.types import Gray

_ORDINARY_SEARCH_PIXELS = 1920 * 1080
_SHRINK_SLACK = 1.15  # crops have this much detail to spare
_LONGEST_SKIP_S = 0.1  # or video that comes faster than it is decoded would never be tracked


def error_text(code: str, message: str, frame: int | None = None) -> str:
    fields = {"type": "error", "code": code, "message": message, "frame": frame}
    return orjson.dumps(fields).decode()


class SocketStream:
    def __init__(self, socket: WebSocket, tracker: Tracker, options: StreamOptions) -> None:
        self._socket, self._tracker, self._options = socket, tracker, options
        self._decoder = H264Decoder(MAX_FRAME_PIXELS) if options.video else None
        self._inbox = Inbox(newest_wins=options.mode == "live" and not options.video)
        self._lanes, self._decoding_lanes = LanePicker(), LanePicker()
        self._opened_s = self._active_s = self._tracked_s = time.perf_counter()
        self._fields = choose_fields(options.fields)
        self._wanted: Crop | None = None  # None while a face is sought
        self._size = (0, 0)  # of the last whole frame
        self._last_ms = -FRAME_MS  # the tracker's own clock starts again at a reset
        self._reported_drops = 0
        self.frames = self.drops = 0

    async def run(self, idle_s: float) -> None:
        """Ends by raising WebSocketDisconnect or TimeoutError, in an exception group."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._read())
            tasks.create_task(self._answer())
            tasks.create_task(self._watch(idle_s))

    async def _read(self) -> None:
        while (message := await self._socket.receive())["type"] == "websocket.receive":
            if (data := message.get("bytes")) is None:
                await self._inbox.put(message["text"])
                continue
            self.frames += 1
            if await self._inbox.put(Arrival(self.frames - 1, data, time.perf_counter())):
                self._count_drop()
        raise WebSocketDisconnect

    def _count_drop(self) -> None:
        self.drops += 1
        metrics.DROPPED.inc()

    async def _answer(self) -> None:
        while True:
            message = await self._inbox.get()
            self._active_s = time.perf_counter()
            if isinstance(message, str):
                await self._obey(message)
            elif reply := await self._reply(message):
                await self._socket.send_text(reply)

    async def _watch(self, idle_s: float) -> None:
        """This also catches a client that sends and never reads, for then answering blocks."""
        while (left_s := self._active_s + idle_s - time.perf_counter()) > 0:
            await asyncio.sleep(left_s)
        raise TimeoutError

    async def _obey(self, text: str) -> None:
        try:
            match read_command(text):
                case Reset(points=points):
                    self._tracker.reset(None if points is None else np.array(points, np.float32))
                    self._wanted = None
                case Neutral() as command:
                    await self._change_neutral(command)
        except InputError as error:
            await self._socket.send_text(error_text("bad_command", str(error)))

    async def _change_neutral(self, command: Neutral) -> None:
        faces = 0
        if command.type == "neutral":
            faces = self._tracker.set_neutral()
        else:
            self._tracker.clear_neutral()
        if command.reply:
            await self._socket.send_json({"type": "neutral", "faces": faces})

    async def _reply(self, arrival: Arrival) -> str | None:
        drops = self.drops  # any that come while this frame is tracked are later frames
        try:
            frame = await self._frame_in(arrival)
            if frame is None:
                self._count_drop()
                return None
            if frame.time_ms is None:
                frame.time_ms = self._time_of(arrival)
            is_search = self._wanted is None
            result = await self._lanes.run(
                partial(self._track, frame),
                is_light=frame.is_light and not is_search,
                is_costly=is_search and frame.pixels > _ORDINARY_SEARCH_PIXELS,
            )
        except InputError as error:
            metrics.REFUSED.inc()
            code = "too_large" if isinstance(error, TooLargeError) else "bad_frame"
            return error_text(code, str(error), arrival.frame)
        result.frame, self._last_ms = arrival.frame, result.time_ms
        self._tracked_s = time.perf_counter()
        dropped, self._reported_drops = drops - self._reported_drops, drops
        line = result.to_json(
            self._options.mask,
            self._fields,
            dropped=dropped,
            crop=None if self._decoder else self._wanted,
        )
        metrics.TRACKED.inc()
        metrics.DELAY.observe(time.perf_counter() - arrival.at_s)
        return line.decode()

    async def _frame_in(self, arrival: Arrival) -> SentFrame | None:
        """None for a frame of video that a newer one has overtaken; it is decoded all the same."""
        if self._decoder is None:
            return read_frame(arrival.data)
        frame = await self._decoding_lanes.run(
            partial(decode_unit, arrival.data, self._decoder),
            is_light=is_light_unit(arrival.data, self._decoder),
        )
        is_overtaken = self._options.mode == "live" and self.frames > arrival.frame + 1
        may_skip = time.perf_counter() - self._tracked_s < _LONGEST_SKIP_S
        return None if is_overtaken and may_skip else frame

    def _time_of(self, arrival: Arrival) -> float:
        if self._options.mode == "live":
            return round(1000 * (arrival.at_s - self._opened_s), 3)
        return self._last_ms + FRAME_MS

    def _track(self, frame: SentFrame) -> Result:
        image, crop = self._decode(frame)
        result = self._tracker.update(image, frame.time_ms, crop)
        self._wanted = self._tracker.next_crop()
        if not crop:
            self._size = image.shape[1], image.shape[0]
        return result

    def _decode(self, frame: SentFrame) -> tuple[Gray, Crop | None]:
        """A whole JPEG is decoded with no more detail than a crop would have had."""
        picture = frame.content
        if not isinstance(picture, EncodedPicture):
            return picture, frame.crop
        steady = not frame.crop and picture.is_plain_jpeg and picture.size == self._size
        shrink = _shrink_for(self._wanted, *self._size) if steady and self._wanted else 1
        crop = Crop(0, 0, *self._size, 1 / shrink) if shrink > 1 else frame.crop
        return picture.decode(shrink=shrink), crop


def _shrink_for(wanted: Crop, width: int, height: int) -> int:
    most = min(_SHRINK_SLACK / wanted.scale, 4)
    return math.gcd(width, height, 2 ** int(math.log2(most)))  # it must divide both sides
