"""CPU time, memory and start-up of a Tracker."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import psutil

from benchmarks.cases import SHARED, as_480p, case, peers_python, real_clips
from benchmarks.files import measure
from facewire import Tracker
from facewire.formats.media.video import read_frames
from facewire.training.generic.scenery import backdrop
from harness.serving import FACEWIRE

SIZES = {"240p": (320, 240), "480p": (640, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
_WIDTH_IN_UNITS = 1.6
_STILL_PEER = """import os, sys, time
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh
mesh, spent_s = FaceMesh(static_image_mode=True), []
images = list(np.load(sys.argv[1])[..., None].repeat(3, axis=3))
for image in images * 4:
    start_s = time.process_time()
    mesh.process(image)
    spent_s.append(time.process_time() - start_s)
print(1000 * np.mean(spent_s[len(images):]))"""


def ratio(clip: Path, model: str = "generic", paced: bool = False) -> dict[str, float]:
    """How many times cheaper than MediaPipe's fastest setting, by the shared tool."""
    command = [sys.executable, SHARED / "tools/speed.py", peers_python(), clip, "--model", model]
    command += ["--paced"] if paced else []
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def _timed_s(tracker: Tracker, image: np.ndarray) -> float:
    start_s = time.thread_time()
    tracker.update(image)
    return time.thread_time() - start_s


def _frame_us(tracker: Tracker, images: Iterator[np.ndarray]) -> float:
    return 1e6 * np.mean([_timed_s(tracker, image) for image in images][30:])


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


def pictures() -> dict[str, dict[str, float]]:
    """Milliseconds for a 640 × 480 picture from a cold start: real faces, and real rooms."""
    faces = [next(read_frames(clip)).image for clip in real_clips()]
    rooms = [cv2.imread(str(it), 0) for it in sorted(SHARED.glob("data/photos/empty/*.jpg"))[::10]]
    figures, tracker = {"facewire": {}, "MediaPipe": {}}, Tracker()
    for name, images in {"a face": faces, "no face": rooms}.items():
        with TemporaryDirectory() as folder:
            np.save(path := Path(folder) / "pictures.npy", images := list(map(as_480p, images)))
            command = peers_python(), "-c", _STILL_PEER, path
            run = subprocess.run(command, capture_output=True, check=True)
        figures["MediaPipe"][name], spent_s = float(run.stdout), []
        for image in images * 4:
            tracker.reset()
            spent_s.append(_timed_s(tracker, image))
        figures["facewire"][name] = 1000 * np.mean(spent_s[len(images) :])
    return figures


def coming_and_going() -> dict[str, float]:
    """Milliseconds a frame, as each real clip gives way to a room and comes back, by the second."""
    rooms, spent_s = sorted(SHARED.glob("data/photos/empty/*.jpg")), []
    for clip, path in zip(real_clips(), rooms, strict=False):
        tracker, room = Tracker(), as_480p(cv2.imread(str(path), 0))
        frames = islice(read_frames(clip), 300)
        images = (room if it.index // 30 % 2 else as_480p(it.image) for it in frames)
        spent_s += [_timed_s(tracker, image) for image in images][1:]
    return dict(zip(("median", "p99"), 1000 * np.percentile(spent_s, (50, 99)), strict=True))


def first_run_s() -> float:
    """Of `facewire track` on a picture, with nothing compiled yet."""
    with TemporaryDirectory() as folder:
        picture = min(SHARED.glob("data/300w/*.jpg"))
        command = *FACEWIRE, "track", picture, "--out", Path(folder) / "out.jsonl"
        return measure(*command, NUMBA_CACHE_DIR=folder)["wall_s"]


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
