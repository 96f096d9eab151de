"""What is read from a face, and who it is.

python -m benchmarks.reading [photos] [clips] [history]
"""

import json
import runpy
import subprocess
import sys

import cv2
import numpy as np
from scipy.stats import spearmanr

from benchmarks.accuracy import Figures, case_figures, track
from benchmarks.cases import FOCAL_PX, HEADS, SHARED, case, real_clips, run_chosen, show
from facewire import Tracker
from facewire.formats.media.video import read_frames
from facewire.shapes.scheme import IBUG68

PHOTO_SETS = ("facs", "gaze", "pupils", "shut", "masks", "empty", "turned", "wild")
_HISTORY = (
    "webcam",
    "glances",
    "restless",
    "grimaces",
    "hd",
    "turns",
    "hands",
    "glasses",
    "lighting",
)
_LIPS = IBUG68.select("mouth_upper_middle", "mouth_lower_middle")
_INNER = IBUG68.select("brow", "nose", "eye", "lip", "mouth")
_HARMS = (
    (1, 0, 1),
    (0.5, 0, 1),
    (0.3, 0, 1),
    (1, 3, 1),
    (0.5, 2, 1),
    (0.3, 1.3, 1),
    (0.5, 0, 0.05),
)


def photo_figures(name: str) -> Figures:
    """As `facewire track SET --max-faces 4` would be scored."""
    photos, faces = SHARED / "data/photos", {}
    for path in sorted((photos / name).glob("*.jpg")):
        result = Tracker(max_faces=4).update(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))
        faces[path.stem] = json.loads(result.to_json())["faces"]
    return runpy.run_path(str(SHARED / "tools/score_photos.py"))[name](faces, photos)


def history_figures() -> Figures:
    clips = {clip.stem: clip for clip in real_clips()}
    command = [sys.executable, SHARED / "tools/history.py", *(clips[name] for name in _HISTORY)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def lips_figures() -> Figures:
    present = []
    for clip in real_clips():
        truth = np.load(clip.with_suffix(".npz"))
        gaps = (
            np.linalg.norm(np.diff(truth["points"][:, _LIPS], axis=1)[:, 0], axis=1) / truth["unit"]
        )
        for result, apart in zip(
            track(clip), (gaps > 0.04) & truth["visible"][:, _LIPS].all(axis=1), strict=True
        ):
            if apart:
                units = (result.faces and result.faces[0].action_units) or {}
                present.append(units.get("AU25", 0) >= 1)
    return {"AU25_where_lips_are_apart": 100 * np.mean(present)}


def stillness_figures(heads: tuple[int, ...] = HEADS) -> Figures:
    """The median, over frames, of the largest change since the frame before."""
    channels, gazes = [], []
    for head in heads:
        faces = [result.faces[0] for result in track(case("still", head))]
        levels = [list(face.expression.values()) for face in faces]
        channels.append(np.median(np.abs(np.diff(levels, axis=0)).max(axis=1)))
        angles = [(face.gaze.yaw, face.gaze.pitch) for face in faces]
        gazes.append(np.median(np.linalg.norm(np.diff(angles, axis=0), axis=1)))
    return {"still_channel_change": np.mean(channels), "still_gaze_change_deg": np.mean(gazes)}


def people_figures() -> Figures:
    """The resting faces of the FACS set, one person after another, a second each."""
    people = {
        path.name[:4]: path for path in sorted((SHARED / "data/photos/facs").glob("*neutral.jpg"))
    }
    tracker, ids = Tracker(), []
    for path in people.values():
        image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        faces = [tracker.update(image) for _ in range(30)][-1].faces
        ids.append(faces[0].id if faces else 0)
    return {
        "changes_noticed": 100 * np.mean(np.diff(ids) != 0),
        "people": len(ids),
        "ids": len(set(ids)),
    }


def gallery_figures() -> Figures:
    tracker, spreads = Tracker(max_faces=9), []
    for frame in read_frames(SHARED / "data/clips/hd.mp4"):
        tile = cv2.resize(frame.image, (426, 240), interpolation=cv2.INTER_AREA)
        faces = tracker.update(np.tile(tile, (3, 3))).faces
        spreads.append(np.ptp([(it.pose.facing.yaw, it.pose.facing.pitch) for it in faces], axis=0))
    return {"gallery_facing_spread_deg": np.max(spreads)}


def quality_figures() -> Figures:
    """Frame by frame, on a rendered clip that is shrunk, blurred and darkened in seven ways."""
    clip, rng, pairs = case("wide", HEADS[0]), np.random.default_rng(0), []
    truth, images = dict(np.load(clip.with_suffix(".npz"))), [it.image for it in read_frames(clip)]
    for zoom, blur_px, gain in _HARMS:
        tracker = Tracker(focal_px=FOCAL_PX * zoom)
        for image, points_px, unit_px in zip(images, truth["points"], truth["unit"], strict=True):
            image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            image = cv2.GaussianBlur(image, (0, 0), blur_px) if blur_px else image
            image = cv2.convertScaleAbs(image * gain + rng.normal(0, 0.7, image.shape))
            for face in tracker.update(image).faces:
                misses = np.linalg.norm((face.points + 0.5) / zoom - 0.5 - points_px, axis=1)
                pairs.append((face.quality, misses[_INNER].mean() / unit_px))
    return {"quality_rank_correlation": spearmanr(pairs).statistic}


def photos() -> None:
    for name in PHOTO_SETS:
        show(name, {"facewire": photo_figures(name)})


def clips() -> None:
    show("acting", {"facewire": case_figures("acting")})
    show("other", {"facewire": lips_figures() | stillness_figures() | quality_figures()})


def history() -> None:
    show("history", {"facewire": history_figures() | people_figures() | gallery_figures()})


if __name__ == "__main__":
    run_chosen(__doc__, photos, clips, history)
