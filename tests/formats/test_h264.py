import cv2
import numpy as np
import pytest

from facewire.errors import InputError, TooLargeError
from facewire.formats.media.h264 import MAX_UNIT_BYTES, H264Decoder
from harness.h264 import h264_units

MAX_PIXELS = 160 * 120


@pytest.fixture(scope="module")
def images(portrait):
    return [portrait[shift : shift + 96, 170:298] for shift in range(0, 90, 3)]


def decoded(units):
    """None where a unit is refused."""
    decoder = H264Decoder(MAX_PIXELS)
    for unit in units:
        try:
            yield decoder.decode(unit)
        except InputError:
            yield None


@pytest.mark.parametrize(
    "options",
    [
        {"profile": "baseline"},
        {"profile": "main", "slices": "4"},
        {"profile": "high", "x264-params": "cqm=jvt:aud=1"},
        {"intra-refresh": "1"},
    ],
)
def test_each_unit_gives_its_own_picture_at_once(images, options):
    sized = images + [image[:50, :70] for image in images]
    units = h264_units(sized[:30], **options) + h264_units(sized[30:], **options)
    for image, expected in zip(decoded(units), sized, strict=True):
        assert cv2.absdiff(image, cv2.cvtColor(expected, cv2.COLOR_BGR2GRAY)).mean() < 5


@pytest.mark.parametrize(
    "damage", [lambda unit: unit[: len(unit) // 2], lambda _: b"hello", lambda _: b"\0\0\1"]
)
def test_after_damage_there_is_no_picture_until_the_next_key_frame(images, damage):
    units = h264_units(images, profile="baseline")
    clean = list(decoded(units))
    units[13] = damage(units[13])
    results = list(decoded(units))
    assert [n for n, image in enumerate(results) if image is None] == list(range(13, 20))
    assert np.array_equal(results[20:], clean[20:])


def test_the_bound_on_a_picture_holds_when_the_size_changes(images):
    small = [image[:48, :64] for image in images[:3]]
    units = h264_units(small) + h264_units(images[:3]) + h264_units(small)
    decoder, bounds = H264Decoder(MAX_PIXELS), []
    for unit in units:
        bounds.append(decoder.most_pixels(unit))
        assert decoder.decode(unit).size <= bounds[-1]
    assert bounds[1:3] == [48 * 64] * 2 and bounds[4:6] == [96 * 128] * 2


def test_a_stream_joined_midway_starts_at_a_key_frame(images):
    results = decoded(h264_units(images)[6:])
    assert [image is not None for image in results] == [False] * 4 + [True] * 20


def test_any_damage_is_over_by_the_next_key_frame(images):
    units, random = h264_units(images[:12]), np.random.default_rng(0)
    clean = list(decoded(units))
    for _ in range(150):
        place = random.choice([0, 0, 1, 9])
        unit = np.frombuffer(units[place], np.uint8).copy()
        unit[random.integers(min(len(unit), 60), size=2)] = random.integers(256, size=2)
        results = list(decoded([*units[:place], unit.tobytes(), *units[place + 1 :]]))
        assert np.array_equal(results[10:], clean[10:])


def test_limits_and_what_cannot_be_decoded_at_once(images, portrait):
    key, second, *_ = h264_units(images)
    for unit, error, cause in (
        (h264_units([portrait])[0], TooLargeError, "512 × 512"),
        (h264_units(images, refs="9")[0], TooLargeError, "9 reference frames"),
        (key + bytes(MAX_UNIT_BYTES), TooLargeError, "4 MiB"),
        (b"\0\0\1\x09\x10" * 600, TooLargeError, "512 NAL units"),
        (key + second, InputError, "one access unit"),
        (h264_units(images, "yuv444p")[0], InputError, "High profile"),
        (h264_units(images, bf="2")[0], InputError, "B-frames"),
        (len(key).to_bytes(4) + key[4:], InputError, "Annex B"),
    ):
        decoder = H264Decoder(MAX_PIXELS)
        with pytest.raises(error, match=cause):
            decoder.decode(unit)
        assert decoder.decode(key).shape == (96, 128)
