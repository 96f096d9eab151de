from contextlib import suppress
from io import BytesIO

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facewire.errors import InputError, TooLargeError
from facewire.formats.media.picture import decode_picture, open_picture

RAMP = np.add.outer(np.arange(40), 3 * np.arange(60)).astype(np.uint8)


def saved(kind, mode="L", image=RAMP, **options):
    file = BytesIO()
    PIL.Image.fromarray(image).convert(mode).save(file, kind, **options)
    return file.getvalue()


KINDS = [
    saved("JPEG"),
    saved("JPEG", "CMYK"),
    saved("JPEG", "RGB", progressive=True),
    saved("PNG", "RGBA"),
    saved("PNG", "P"),
    saved("PNG", "I;16", RAMP.astype(np.uint16) * 257),
    saved("WEBP", "RGB"),
    saved("BMP"),
]
each_kind = pytest.mark.parametrize("data", KINDS, ids=range(len(KINDS)))


@each_kind
def test_every_kind_gives_the_same_grey(data):
    assert cv2.absdiff(decode_picture(data), RAMP).mean() < 2
    assert decode_picture(data, colour=True).shape == (40, 60, 3)


@each_kind
def test_a_picture_that_is_cut_short_is_refused(data):
    with pytest.raises(InputError):
        decode_picture(data[:-40])


@each_kind
def test_the_size_is_checked(data):
    with pytest.raises(TooLargeError, match="60 × 40"):
        open_picture(data, max_pixels=2399)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_exif_rotation_is_applied(kind):
    exif = PIL.Image.Exif()
    exif[PIL.Image.ExifTags.Base.Orientation] = 6
    upright = decode_picture(saved(kind, "RGB", np.rot90(RAMP), exif=exif))
    assert cv2.absdiff(upright, RAMP).mean() < 2


def test_pictures_made_to_be_slow_are_refused():
    plain, progressive = KINDS[0], KINDS[2]
    last_scan = progressive[progressive.rfind(b"\xff\xda") : -2]
    with pytest.raises(TooLargeError, match="scans"):
        decode_picture(progressive[:-2] + last_scan * 1000 + progressive[-2:])
    with pytest.raises(InputError, match="expected a JPEG"):
        decode_picture(plain[:2] + b"\xff" * 1_000_000)


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.sampled_from(KINDS), st.integers(0, 200), st.integers(0, 4), st.binary(max_size=4))
def test_damage_is_read_or_refused_by_name(data, start, length, junk):
    with suppress(InputError):
        image = open_picture(data[:start] + junk + data[start + length :], 10_000).decode()
        assert 0 < image.size <= 10_000
