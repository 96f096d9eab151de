"""H.264 as it is sent live: Annex B access units, each of which gives its picture at once."""

import re
from itertools import islice

import av
from av.video.reformatter import VideoReformatter

from facewire.errors import InputError, TooLargeError
from facewire.formats.media.h264_parameters import read_sequence
from facewire.formats.media.picture import check_size
from facewire.formats.media.upright import image_of, orientation_of
from facewire.types import Gray

MAX_UNIT_BYTES = 4 * 2**20
MAX_NAL_UNITS = 512
MAX_REFERENCES = 4  # of the largest frame; a smaller frame may have more in proportion

_START = re.compile(b"\0\0\1")
_SLICES, _SEQUENCE_PARAMETERS = (1, 2, 5), 7
_SEQUENCE_START = re.compile(b"\0\0\1[\x07\x27\x47\x67\x87\xa7\xc7\xe7]")  # at any priority


class NeedsKeyFrameError(InputError):
    """The unit gave no picture, and no other will before the next key frame."""


class H264Decoder:
    """One stream's decoder. Give it every unit, in order, from one thread at a time."""

    def __init__(self, max_pixels: int) -> None:
        self._max_pixels, self._count = max_pixels, 0
        self._stated_pixels = 0  # the most so far: a picture may go back to earlier parameters
        self._converter = VideoReformatter()
        self._codec = _new_codec(max_pixels)

    def decode(self, unit: bytes) -> Gray:
        """Raises InputError for a unit that cannot be used; the next key frame works again."""
        try:
            self._check(unit)
            frame = self._picture(unit)
        except InputError:
            self.lose_unit()
            raise
        return orientation_of(frame).apply(image_of(frame, False, self._converter))

    def most_pixels(self, unit: bytes) -> int:
        """A bound on the size of the unit's picture that needs no decoding."""
        return self._max_pixels if _SEQUENCE_START.search(unit) else self._stated_pixels

    def lose_unit(self) -> None:
        """Wait for a key frame: the units before it would build on a picture that is missing."""
        self._codec.flush_buffers()

    def _check(self, unit: bytes) -> None:
        """Bounds the time and memory that decoding will take."""
        if len(unit) > MAX_UNIT_BYTES:
            raise TooLargeError(f"an access unit may have {MAX_UNIT_BYTES // 2**20} MiB at most")
        if not unit.startswith((b"\0\0\1", b"\0\0\0\1")):
            raise InputError("expected H.264 in Annex B form, which starts with 00 00 01")
        starts = [found.end() for found in islice(_START.finditer(unit), MAX_NAL_UNITS + 1)]
        if len(starts) > MAX_NAL_UNITS:
            raise TooLargeError(f"an access unit may have {MAX_NAL_UNITS} NAL units at most")
        pictures, sequences = 0, set()
        for start, end in zip(starts, [*starts[1:], len(unit)], strict=True):
            kind = unit[start] & 0x1F if end - start > 1 else 0
            if kind == _SEQUENCE_PARAMETERS:
                sequences.add(unit[start + 1 : end].removesuffix(b"\0\0\1").rstrip(b"\0"))
            elif kind in _SLICES and unit[start + 1] & 0x80:  # its first macroblock is number 0
                pictures += 1
        if pictures > 1 or len(sequences) > 1:
            raise InputError("expected one access unit, with one progressive picture")
        for parameters in sequences:
            self._check_sequence(parameters)

    def _check_sequence(self, parameters: bytes) -> None:
        width, height, references = read_sequence(parameters)
        check_size(width, height, self._max_pixels)
        if references * width * height > MAX_REFERENCES * self._max_pixels:
            raise TooLargeError(f"{references} reference frames are too many at {width} × {height}")
        self._stated_pixels = max(self._stated_pixels, width * height)

    def _picture(self, unit: bytes) -> av.VideoFrame:
        packet = av.Packet(unit)
        packet.pts = self._count = self._count + 1
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            frames = []
        if self._codec.has_b_frames:
            self._codec = _new_codec(self._max_pixels)  # this one would hold later frames back too
            raise NeedsKeyFrameError("frames are out of order; send a key frame, and no B-frames")
        if len(frames) != 1 or frames[0].is_corrupt or frames[0].pts != packet.pts:
            raise NeedsKeyFrameError("the unit is damaged, or lacks earlier ones; send a key frame")
        return frames[0]


def _new_codec(max_pixels: int) -> av.VideoCodecContext:
    codec = av.CodecContext.create("h264", "r")
    codec.thread_count = 1  # each further thread would hold a frame back
    codec.options = {
        "err_detect": "explode",  # or damage is painted over
        "max_pixels": str(2 * max_pixels),  # should it read a size otherwise; it counts padding
    }
    return codec
