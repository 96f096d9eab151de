"""Video from an RTSP or HTTP address, or from a pipe. Only the command line opens these.

No message holds the address: cameras take passwords in any part of one.
"""

import ssl
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import BinaryIO

import av
from av.container import InputContainer

from facewire.errors import InputError
from facewire.formats.media.container import UNTIMED_FORMATS, Video, open_container
from facewire.formats.media.frame import DecodedFrame
from facewire.formats.media.video import open_video

_HTTP = {"protocol_whitelist": "http,https,httpproxy,tcp,tls"}
_RTSP = {
    "protocol_whitelist": "tcp,tls,rtp,udp",
    "format_whitelist": "rtsp,mpegts",
    "rtsp_flags": "prefer_tcp",  # UDP loses packets, and so whole frames
    "allowed_media_types": "video",
}
_SCHEMES = {"http": _HTTP, "https": _HTTP, "rtsp": _RTSP, "rtsps": _RTSP}
_QUICK_START = {"analyzeduration": "100000", "fpsprobesize": "0"}  # or FFmpeg first waits for 5 s
_SILENCE_S = 5.0
_RETRY_S = 0.25


class Stream:
    """An opened address or pipe. It is live unless it states its length, as a served file does."""

    def __init__(
        self, source: str | BinaryIO, reconnect_s: float = 0, tell: Callable[[str], None] = print
    ) -> None:
        self._source, self._reconnect_s, self._tell = source, reconnect_s, tell
        self._container = self._open()
        self.is_live = not self._container.duration and (self._container.size or 0) <= 0

    def frames(self, colour: bool) -> Iterator[DecodedFrame]:
        if self.is_live and isinstance(self._source, str):
            yield from self._camera_frames(colour)
            return
        with self._container:
            video = Video(self._container, self.is_live)
            yield from video.frames(colour)
            if not video.count and video.format == "mov":
                raise InputError(
                    "the MP4 is damaged, or ends with its index and so cannot be read as it comes; "
                    "give it as a file, or make it with -movflags faststart"
                )
            if not (self.is_live and video.count):  # a live stream is joined midway, and is lossy
                video.check_whole()

    def _camera_frames(self, colour: bool) -> Iterator[DecodedFrame]:
        """Numbers and times run on from one connection to the next."""
        numbers, last_ms, last_s = count(), None, time.monotonic()
        while True:
            with self._container:
                video, offset_ms = Video(self._container, live=True), 0.0
                for frame in video.frames(colour):
                    now_s = time.monotonic()
                    if last_ms is not None and (not frame.index or video.format in UNTIMED_FORMATS):
                        offset_ms = last_ms + 1000 * (now_s - last_s) - frame.time_ms
                    last_ms, last_s = round(frame.time_ms + offset_ms, 3), now_s
                    yield replace(frame, index=next(numbers), time_ms=last_ms)
            if last_ms is None:
                raise InputError("the stream ended before its first frame")
            if not self._reconnect_s:
                return
            if video.count:
                self._tell("The stream has stopped; reconnecting.")
            self._reconnect(last_s + self._reconnect_s)

    def _reconnect(self, deadline_s: float) -> None:
        cause = "it sends no frames"
        while time.monotonic() < deadline_s:
            time.sleep(_RETRY_S)
            try:
                self._container = self._open()
            except InputError as error:
                cause = str(error)
            else:
                return
        raise InputError(f"the stream has been gone for {self._reconnect_s:g} s: {cause}")

    def _open(self) -> InputContainer:
        if not isinstance(self._source, str):
            return open_video(self._source, **_QUICK_START)
        scheme, _, rest = self._source.partition("://")
        if scheme.lower() not in _SCHEMES:
            raise InputError(f"expected an address that starts with {', '.join(_SCHEMES)}")
        options = _SCHEMES[scheme.lower()] | _QUICK_START | _tls_options()
        options["timeout"] = str(round(1e6 * _SILENCE_S))
        try:
            return open_container(f"{scheme.lower()}://{rest}", 2 * _SILENCE_S, **options)
        except (av.error.InvalidDataError, av.error.ArgumentError):
            raise InputError("the address gives no video that can be read") from None
        except av.FFmpegError as error:
            raise InputError(f"cannot open the address: {error.strerror}") from None


def _tls_options() -> dict[str, str]:
    """FFmpeg would hand the password to anyone who answers."""
    authorities = ssl.get_default_verify_paths().cafile
    return {"tls_verify": "1"} | ({"ca_file": authorities} if authorities else {})
