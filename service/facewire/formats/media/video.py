"""Video files, read as upright frames with their real times."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast
from uuid import UUID

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, VideoReformatter

from facewire.errors import InputError
from facewire.formats.media.frame import DecodedFrame
from facewire.formats.media.picture import check_size
from facewire.tracking.tracker import FRAME_MS
from facewire.types import Image, Progress

MAX_VIDEO_PIXELS = 8192 * 4320

_OPTIONS = {
    # Without these two, a playlist that poses as a video could read other files, or URLs.
    "protocol_whitelist": "none",
    "format_whitelist": "mov,matroska,avi,asf,mpegts,mpeg,flv,ogg,h264,hevc,yuv4mpegpipe",
    "max_pixels": str(MAX_VIDEO_PIXELS),
}
# PyAV 18, the last for Python 3.11, refuses tags that are not UTF-8; later ones lack this option.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
_WMV_PROPERTIES = UUID("8cabdca1-a947-11cf-8ee4-00c00c205365").bytes_le
_DECODER_THREADS = 8
_LENGTH_SLACK_S = 0.25
_LUMA_FIRST = {"yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p", "nv12"}
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


def read_frames(
    path: Path, colour: bool = False, progress: Progress | None = None
) -> Iterator[DecodedFrame]:
    """Full-range grey frames, or BGR with `colour`.

    A file that is damaged or cut short gives all the frames that it can, and then raises.
    """
    size = path.stat().st_size
    with path.open("rb") as file, _opened(file) as container:
        decoder, converter = _Decoder(container), VideoReformatter()
        count = 0
        for time_ms, frame in decoder.timed_frames():
            if progress and count % 16 == 0:
                progress(file.tell() / size, f"frame {count}")
            yield DecodedFrame(count, time_ms, _upright(frame, colour, converter))
            count += 1
        if not count or not decoder.was_whole() or size < _stated_wmv_bytes(file):
            raise InputError(f"the video is damaged or cut short: {count} frames could be read")


def _opened(file: BinaryIO) -> InputContainer:
    try:
        return cast(InputContainer, av.open(file, "r", options=_OPTIONS, **_ANY_TAGS))
    except (av.FFmpegError, OSError):
        raise InputError("not a video that can be read, or one that is cut short") from None


class _Decoder:
    """Decodes past damage, and remembers it."""

    def __init__(self, container: InputContainer) -> None:
        self._container, self._stream = container, _video_stream(container)
        self._format = container.format.name.partition(",")[0]
        self._damaged, self._end_s = False, 0.0

    def timed_frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        rate = self._stream.guessed_rate
        step_ms = float(1000 / rate) if rate else FRAME_MS
        tick_ms = float(1000 * (self._stream.time_base or 0))
        time_ms, start_ms = -step_ms, None
        for packet in chain(self._packets(), [None]):  # None flushes the decoder
            for frame in self._decode(packet):
                time_ms += step_ms
                ticks = frame.dts if self._format == "avi" else frame.pts  # AVI stores no pts
                if ticks is not None:
                    start_ms = ticks * tick_ms - time_ms if start_ms is None else start_ms
                    time_ms = ticks * tick_ms - start_ms
                yield round(time_ms, 3), frame

    def was_whole(self) -> bool:
        stated_s = 0.0  # FFmpeg only guesses the length of other formats
        if self._format in ("mov", "matroska"):
            stated_s = (self._container.duration or 0) / av.time_base
        elif self._format == "avi":  # FFmpeg shortens its duration to fit what is left
            stated_s = float(self._stream.frames * (self._stream.time_base or 0))
        return not self._damaged and self._end_s >= stated_s - _LENGTH_SLACK_S

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        """Sound and subtitles are read too, as they may be what fills the stated length."""
        streams = self._container.streams
        try:
            for packet in self._container.demux(self._stream, *streams.audio, *streams.subtitles):
                if packet.pts is not None:
                    end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._end_s = max(self._end_s, end_s)
                if packet.is_corrupt and self._format != "mpegts":  # which flags harmless joins too
                    self._damaged = True
                elif packet.size and packet.stream_index == self._stream.index:
                    yield packet
        except (av.FFmpegError, OSError, IndexError):  # IndexError: a stream that begins midway
            self._damaged = True

    def _decode(self, packet: "av.Packet[Any] | None") -> list[av.VideoFrame]:
        try:
            return self._stream.decode(packet)
        except av.FFmpegError:
            self._damaged = True
            return []


def _video_stream(container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if stream.codec_context and av.stream.Disposition.attached_pic not in stream.disposition:
            check_size(stream.width, stream.height, MAX_VIDEO_PIXELS)
            # More frames in flight than FFmpeg would choose, so decoding goes on during tracking.
            stream.thread_type, stream.thread_count = "AUTO", _DECODER_THREADS
            return stream
    raise InputError("the file holds no video that can be decoded")


def _stated_wmv_bytes(file: BinaryIO) -> int:
    """FFmpeg reads a WMV that is cut short without a word. 0 for any other file."""
    file.seek(0)
    properties = file.read(2**16).partition(_WMV_PROPERTIES)[2]
    return int.from_bytes(properties[24:32], "little")


def _upright(frame: av.VideoFrame, colour: bool, converter: VideoReformatter) -> Image:
    if colour or frame.format.name not in _LUMA_FIRST:
        image = converter.reformat(frame, format="bgr24" if colour else "gray").to_ndarray()
    else:
        image = _luma(frame)
    turn = _TURNS.get(round(frame.rotation / 90) % 4)
    return np.asarray(image if turn is None else cv2.rotate(image, turn), np.uint8)


def _luma(frame: av.VideoFrame) -> Image:
    """The same as FFmpeg's conversion to grey, in a seventh of the time."""
    plane = frame.planes[0]
    luma = np.asarray(plane, np.uint8).reshape(-1, plane.line_size)[:, : frame.width]
    if frame.color_range == ColorRange.JPEG:
        return luma.copy()  # the decoder still needs its own
    gain = 255 / 219  # limited range runs from 16 to 235
    return np.asarray(cv2.addWeighted(luma, gain, luma, 0, -16 * gain))
