"""CPU time, memory and start-up of a Tracker."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import psutil

from benchmarks.cases import SHARED, case, peers_python
from facewire import Tracker
from facewire.formats.media.video import read_frames
from facewire.training.generic.scenery import backdrop

SIZES = {"240p": (320, 240), "480p": (640, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
_WIDTH_IN_UNITS = 1.6


def ratio(clip: Path, model: str = "generic", paced: bool = False) -> dict[str, float]:
    """How many times cheaper than MediaPipe's fastest setting, by the shared tool."""
    command = [sys.executable, SHARED / "tools/speed.py", peers_python(), clip, "--model", model]
    command += ["--paced"] if paced else []
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def _frame_us(tracker: Tracker, images: Iterator[np.ndarray]) -> float:
    spent_s = []
    for image in images:
        start_s = time.thread_time()
        tracker.update(image)
        spent_s.append(time.thread_time() - start_s)
    return 1e6 * np.mean(spent_s[30:])


def _staged(size: tuple[int, int], face_px: int, count: int) -> Iterator[np.ndarray]:
    """A rendered face at a chosen width, in a row of `count`, before a cluttered wall."""
    clip, (width, height) = case("hand", 141), size
    truth = np.load(clip.with_suffix(".npz"))
    wall = cv2.resize(backdrop(np.random.default_rng(1), 640), size)
    side = min(int(1.7 * face_px), height)
    zoom = face_px / _WIDTH_IN_UNITS / truth["unit"][0]
    for frame, points in zip(read_frames(clip), truth["points"][:80], strict=False):
        matrix = np.c_[zoom * np.eye(2), side / 2 - zoom * points.mean(axis=0)]
        face, image = cv2.warpAffine(frame.image, matrix, (side, side)), wall.copy()
        for n in range(count):
            left = (width - count * side) // 2 + n * side
            image[(height - side) // 2 :][:side, left : left + side] = face
        yield image


def scaling() -> dict[str, float]:
    """Microseconds a frame, by frame size, face width and number of faces."""
    cv2.setNumThreads(1)
    scenes = [(name, 120, 1) for name in SIZES] + [(name, 120, 0) for name in SIZES]
    scenes += [("480p", 40, 1), ("1080p", 400, 1), ("4K", 1000, 1), ("1080p", 120, 8)]
    return {
        f"{name}, {count} × {face_px} px" if count else f"{name}, no face": _frame_us(
            Tracker(max_faces=max(count, 1)), _staged(SIZES[name], face_px, count)
        )
        for name, face_px, count in scenes
    }


def tracker_mib(model: str = "generic", count: int = 100) -> float:
    images = [frame.image for frame in read_frames(case("still", 140))][:5]
    trackers, process = [], psutil.Process()
    for n in range(count + 1):
        trackers.append(Tracker(model))
        for image in images:
            trackers[-1].update(image)
        if not n:
            before = process.memory_info().rss
    return (process.memory_info().rss - before) / count / 2**20
