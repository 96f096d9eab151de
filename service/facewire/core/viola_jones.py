"""A second opinion on a doubtful face, from a detector that learned from other pictures."""

import threading
from functools import cache
from pathlib import Path

import cv2
import cv2.data

from facewire.types import Gray

_LOCK = threading.Lock()  # a cascade keeps scratch state; one look takes well under a millisecond


def shows_frontal_face(patch: Gray) -> bool:
    small = cv2.resize(patch, None, fx=0.5, fy=0.5)
    least_px = len(small) // 2
    with _LOCK:
        return len(_cascade().detectMultiScale(small, 1.15, 2, minSize=(least_px, least_px))) > 0


@cache
def _cascade() -> cv2.CascadeClassifier:
    path = Path(cv2.data.haarcascades) / "haarcascade_frontalface_alt2.xml"
    return cv2.CascadeClassifier(str(path))
