"""The video in a container, wherever that comes from: upright frames with their real times."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, BinaryIO, cast

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from facewire.core.frame import FRAME_MS
from facewire.errors import InputError
from facewire.formats.media.frame import DecodedFrame
from facewire.formats.media.picture import check_size
from facewire.formats.media.upright import image_of, orientation_of

MAX_VIDEO_PIXELS = 8192 * 4320
UNTIMED_FORMATS = ("h264", "hevc", "mjpeg", "jpeg_pipe", "mpjpeg")
FORMATS = "mov,matroska,avi,asf,mpegts,mpeg,flv,ogg,mxf,dv,gif,yuv4mpegpipe," + ",".join(
    UNTIMED_FORMATS
)

_RESTARTING_FORMATS = ("mpegts", "mpeg", "ogg", "rtsp")  # which can be joined end to end
_PIXEL_LIMIT = {"max_pixels": str(MAX_VIDEO_PIXELS)}
# Without these two, a playlist that poses as a video could read other files, or URLs.
_NO_PLAYLISTS = {"protocol_whitelist": "none", "format_whitelist": FORMATS}
# PyAV 18 refuses tags that are not UTF-8; later ones lack this option.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
DECODER_THREADS = 8  # more than FFmpeg would choose, so that decoding goes on during tracking
_LENGTH_SLACK_S = 0.25
_LONGEST_GAP_MS = 10_000  # FFmpeg's own programs take a longer one for a new clock too
_PIXEL_ASPECTS = (0.25, 4.0)  # a tag outside these is a mistake


def open_container(
    source: BinaryIO | str, stall_s: float | None = None, **options: str
) -> InputContainer:
    """An address needs a `protocol_whitelist`. Reading fails after `stall_s` with no packet."""
    options = _NO_PLAYLISTS | _PIXEL_LIMIT | options
    opened = av.open(source, "r", options=options, timeout=(None, stall_s), **_ANY_TAGS)
    return cast(InputContainer, opened)


class Video:
    """Decodes past damage, and remembers it."""

    def __init__(
        self, container: InputContainer, live: bool = False, threads: int = DECODER_THREADS
    ) -> None:
        self._container, self._stream = container, _default_video(container)
        self.format = container.format.name.partition(",")[0]
        decoder = self._stream.codec_context
        self.codec = decoder.codec.canonical_name
        self.count, self._damaged, self._end_s = 0, False, 0.0
        decoder.options = dict(_PIXEL_LIMIT)  # the size may change midway
        if live:  # each frame in flight on another thread is a frame of delay
            decoder.thread_type = "SLICE"
        else:
            decoder.thread_type, decoder.thread_count = "AUTO", threads

    def frames(self, colour: bool) -> Iterator[DecodedFrame]:
        """Full-range grey frames, or BGR with `colour`."""
        converter, stored_aspect = VideoReformatter(), self._pixel_aspect()
        for time_ms, frame in self._timed_frames():
            orientation = orientation_of(frame)
            image = orientation.apply(image_of(frame, colour, converter))
            grey = orientation.apply(image_of(frame, False, converter)) if colour else None
            aspect = 1 / stored_aspect if orientation.transposed else stored_aspect
            self.count += 1
            yield DecodedFrame(self.count - 1, time_ms, image, pixel_aspect=aspect, grey=grey)

    def check_whole(self, lacks_bytes: bool = False) -> None:
        """Call after the last frame."""
        ends_early = self._end_s < self._stated_s() - _LENGTH_SLACK_S
        if not self.count or self._damaged or ends_early or lacks_bytes:
            raise InputError(
                f"the video is damaged or cut short: {self.count} frames could be read"
            )

    def _pixel_aspect(self) -> float:
        aspect = float(self._stream.sample_aspect_ratio or 1)
        return aspect if _PIXEL_ASPECTS[0] <= aspect <= _PIXEL_ASPECTS[1] else 1.0

    def _timed_frames(self) -> Iterator[tuple[float, av.VideoFrame]]:
        rate = self._stream.guessed_rate
        step_ms = float(1000 / rate) if rate else FRAME_MS
        tick_ms = float(1000 * (self._stream.time_base or 0))
        may_restart = self.format in _RESTARTING_FORMATS
        time_ms, start_ms = -step_ms, None
        for packet in chain(self._packets(), [None]):  # None flushes the decoder
            for frame in self._decode(packet):
                ticks = frame.dts if self.format == "avi" else frame.pts  # AVI stores no pts
                if ticks is None:
                    time_ms += step_ms
                else:
                    stamp_ms = ticks * tick_ms
                    if start_ms is None or (may_restart and _leaps(time_ms, stamp_ms - start_ms)):
                        start_ms = stamp_ms - (time_ms + step_ms)
                    time_ms = stamp_ms - start_ms
                yield round(time_ms, 3), frame

    def _stated_s(self) -> float:
        tick_s = float(self._stream.time_base or 0)
        if self.format in ("mov", "mxf"):
            return (self._stream.duration or 0) * tick_s
        if self.format == "matroska":  # which states only the length of its longest stream
            return (self._container.duration or 0) / av.time_base
        if self.format == "avi":  # FFmpeg shortens its duration to fit what is left
            return self._stream.frames * tick_s
        return 0.0  # FFmpeg only guesses the length of other formats

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        streams = self._container.streams if self.format == "matroska" else [self._stream]
        try:
            for packet in self._container.demux(*streams):
                if packet.pts is not None:
                    end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._end_s = max(self._end_s, end_s)
                if packet.is_corrupt and self.format != "mpegts":  # which flags harmless joins too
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


def _leaps(last_ms: float, next_ms: float) -> bool:
    """As the clock does where two recordings were joined."""
    return not last_ms <= next_ms <= last_ms + _LONGEST_GAP_MS


def _default_video(container: InputContainer) -> av.VideoStream:
    """The first stream that is marked as the default, or else the first."""
    videos = [
        stream
        for stream in container.streams.video
        if stream.codec_context and Disposition.attached_pic not in stream.disposition
    ]
    if not videos:
        raise InputError("the file holds no video that can be decoded")
    stream = max(videos, key=lambda stream: Disposition.default in stream.disposition)
    check_size(stream.codec_context.width, stream.codec_context.height, MAX_VIDEO_PIXELS)
    return stream
