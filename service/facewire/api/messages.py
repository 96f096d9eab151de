"""What a client may send on the socket, checked where it enters."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, TypeAdapter, ValidationError, field_validator

from facewire.errors import InputError, first_cause
from facewire.formats.media.h264 import H264Decoder
from facewire.formats.media.picture import EncodedPicture, check_size, open_picture
from facewire.tracking.crop import Crop
from facewire.tracking.result import choose_fields
from facewire.tracking.tracker import MAX_FACES
from facewire.types import Gray

MAX_MESSAGE_BYTES = 16 * 2**20
MAX_FRAME_PIXELS = 9_000_000  # 4096 × 2160 fits
MAX_JSON_BYTES = 32 * 2**10
_MAX_SIDE_PX = 65_535
# Up to here a frame decodes in a millisecond or two, if it is raw, a plain JPEG or H.264.
_LIGHT_PIXELS, _LIGHT_JPEG_BYTES, _LIGHT_UNIT_BYTES = 1280 * 720, 200_000, 20_000

_Offset = Annotated[int, Field(ge=0, le=_MAX_SIDE_PX)]
_Length = Annotated[int, Field(ge=1, le=_MAX_SIDE_PX)]
_Coordinate = Annotated[float, Field(ge=-_MAX_SIDE_PX, le=_MAX_SIDE_PX)]


class PictureOptions(BaseModel, extra="forbid", allow_inf_nan=False):
    model: str = "generic"
    max_faces: int = Field(default=1, ge=1, le=MAX_FACES)
    focal_px: float | None = Field(default=None, gt=0)
    mask: bool = False
    fields: str | None = Field(None, max_length=200, examples=["pose,expression", "all"])

    @field_validator("fields")
    @classmethod
    def _are_known(cls, names: str | None) -> str | None:
        choose_fields(names)
        return names


class StreamOptions(PictureOptions):
    mode: Literal["live", "every"] = "live"
    smoothing: bool = True
    video: Literal["h264"] | None = None


class Reset(BaseModel):
    type: Literal["reset"]
    points: list[tuple[_Coordinate, _Coordinate]] | None = None


class Neutral(BaseModel):
    type: Literal["neutral", "clear_neutral"]
    reply: bool = False


class Auth(BaseModel):
    type: Literal["auth"]
    token: str


class _SentCrop(BaseModel):
    x: _Offset
    y: _Offset
    width: _Length
    height: _Length
    scale: float = Field(gt=0, le=16)


class _Header(BaseModel, allow_inf_nan=False):
    time_ms: float | None = None
    raw: tuple[_Length, _Length] | None = None
    crop: _SentCrop | None = None


Command = Reset | Neutral | Auth
_COMMAND: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="type")])
_NO_HEADER = _Header()


@dataclass(slots=True)
class SentFrame:
    content: EncodedPicture | Gray
    time_ms: float | None
    crop: Crop | None

    @property
    def pixels(self) -> int:
        size = self.content.size
        return size if isinstance(size, int) else math.prod(size)

    @property
    def is_light(self) -> bool:
        picture = self.content
        if self.pixels > _LIGHT_PIXELS:
            return False
        if isinstance(picture, EncodedPicture):
            return picture.is_plain_jpeg and len(picture.data) <= _LIGHT_JPEG_BYTES
        return True


def read_command(text: str) -> Command:
    if len(text) > MAX_JSON_BYTES:
        raise InputError(f"a command is longer than the limit of {MAX_JSON_BYTES:,} bytes")
    try:
        return _COMMAND.validate_json(text)
    except ValidationError as error:
        raise InputError(first_cause(error.errors())) from None


def read_frame(message: bytes) -> SentFrame:
    """Everything but the decoding, which may belong on another thread."""
    header, body = _split(message)
    content = _raw(body, *header.raw) if header.raw else open_picture(body, MAX_FRAME_PIXELS)
    return SentFrame(content, header.time_ms, Crop(**vars(header.crop)) if header.crop else None)


def decode_unit(message: bytes, decoder: H264Decoder) -> SentFrame:
    """A message of a video stream. Later ones build on it, so none may be left out."""
    try:
        header, unit = _split(message)
        if header.raw or header.crop:
            raise InputError("a video stream takes whole frames, so neither raw nor crop")
    except InputError:
        decoder.lose_unit()
        raise
    return SentFrame(decoder.decode(unit), header.time_ms, None)


def is_light_unit(message: bytes, decoder: H264Decoder) -> bool:
    """A few bytes can hold a large picture, so the stream's size must be known, and be small."""
    return len(message) <= _LIGHT_UNIT_BYTES and decoder.most_pixels(message) <= _LIGHT_PIXELS


def _split(message: bytes) -> tuple[_Header, bytes]:
    if not message.startswith(b"{"):
        return _NO_HEADER, message
    end = message.find(b"\n", 0, MAX_JSON_BYTES)
    if end < 0:
        raise InputError("expected a newline between the frame's JSON and its picture")
    try:
        return _Header.model_validate_json(message[:end]), message[end + 1 :]
    except ValidationError as error:
        raise InputError(first_cause(error.errors())) from None


def _raw(body: bytes, width: int, height: int) -> Gray:
    check_size(width, height, MAX_FRAME_PIXELS)
    if len(body) != width * height:
        raise InputError(f"expected {width} × {height} grey bytes, got {len(body)}")
    # A copy, because read-only pixels would have numba compile every kernel a second time.
    return np.frombuffer(body, np.uint8).reshape(height, width).copy()
