"""Frames as they happen: from a camera, or from a file at its own speed."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import count

import cv2
import numpy as np

from facewire.errors import InputError
from facewire.formats.media.frame import DecodedFrame


def read_camera(
    number: int, size: tuple[int, int] | None, fps: float | None, tell: Callable[[str], None]
) -> Iterator[DecodedFrame]:
    """Read these without pause, as `read_ahead` does, or they queue up in the driver."""
    camera = cv2.VideoCapture(number)
    try:
        if camera.isOpened() and (size or fps):
            tell(f"Camera {number} gives {_ask_for(camera, size, fps)}.")
        start_s = time.monotonic()
        for index in count():
            delivered, image = camera.read()
            if not delivered:
                raise InputError(f"camera {number} gives no picture: is it there, and free?")
            time_ms = 1000 * (time.monotonic() - start_s)
            yield DecodedFrame(index, time_ms, np.asarray(image, np.uint8))
    finally:
        camera.release()


def _ask_for(camera: cv2.VideoCapture, size: tuple[int, int] | None, fps: float | None) -> str:
    """Returns the nearest mode that the camera has."""
    # Over USB 2, only compressed frames come both large and fast.
    camera.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    settings = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS
    for setting, value in zip(settings, (*(size or (None, None)), fps), strict=True):
        if value:
            camera.set(setting, value)
    return "{:g} x {:g} at {:g} frames a second".format(*map(camera.get, settings))


def in_real_time(frames: Iterable[DecodedFrame]) -> Iterator[DecodedFrame]:
    start_s = time.monotonic()
    for frame in frames:
        time.sleep(max(0, start_s + frame.time_ms / 1000 - time.monotonic()))
        yield frame
