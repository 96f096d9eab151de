"""Frames as they happen: from a camera, or from a file at its own speed."""

import time
from collections.abc import Iterable, Iterator
from itertools import count

import cv2
import numpy as np

from facewire.errors import InputError
from facewire.formats.media.frame import DecodedFrame


def read_camera(number: int) -> Iterator[DecodedFrame]:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # one line is enough
    camera = cv2.VideoCapture(number)
    camera.set(cv2.CAP_PROP_BUFFERSIZE, 1)  # a queue of frames is only delay
    start_s = time.monotonic()
    try:
        for index in count():
            delivered, image = camera.read()
            if not delivered:
                raise InputError(f"camera {number} gives no picture: is it there, and free?")
            yield DecodedFrame(
                index, 1000 * (time.monotonic() - start_s), np.asarray(image, np.uint8)
            )
    finally:
        camera.release()


def in_real_time(frames: Iterable[DecodedFrame]) -> Iterator[DecodedFrame]:
    start_s = time.monotonic()
    for frame in frames:
        time.sleep(max(0, start_s + frame.time_ms / 1000 - time.monotonic()))
        yield frame
