"""The bundled active shape model: what each part is worth, a long run, and its cost.

python -m benchmarks.asm [cost] [parts] [long]

The first run of `parts` also trains a model with one cluster, which takes a few minutes.
"""

from dataclasses import dataclass, field, fields, replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks import speed
from benchmarks.accuracy import Figures, clips_of
from benchmarks.cases import CACHE, HEADS, SHARED, case, focal_px_of, run_chosen, score, show
from facewire import Result, Tracker
from facewire.formats.media.video import read_frames
from facewire.formats.model import load_model, model_bytes
from facewire.methods.asm import ActiveShape, ShapeFollower
from facewire.tracking.model import Model
from facewire.training.generic.core import Build

MEASURES = ("within10", "median", "moving_median", "jaw_median", "wobble")
LONG_FRAMES = 20_000
HASTE = 4  # "hasty" is every fourth frame of wide


@dataclass(frozen=True, eq=False)
class Watched(ActiveShape):
    """Keeps its followers, to count how often the core had to put the search back on the face."""

    followers: list[ShapeFollower] = field(default_factory=list)

    def follower(self, *args: object) -> ShapeFollower:
        self.followers.append(super().follower(*args))
        return self.followers[-1]


def one_cluster(bundled: Model) -> Model:
    path = CACHE / "asm-one-cluster.fwm"
    if not path.exists():
        method = Build(SHARED / "data", print).asm(cluster_count=1)
        path.write_bytes(model_bytes(replace(bundled, method=method)))
    return load_model(path)


def tracker_for(model: Model, clip: Path) -> Tracker:
    return Tracker(model, focal_px=focal_px_of(clip))


def figures(model: Model, clip: Path, frames: list, stride: int) -> Figures:
    method = Watched(*(getattr(model.method, it.name) for it in fields(model.method)))
    tracker = tracker_for(replace(model, method=method), clip)
    results = [tracker.update(frame.image, frame.time_ms) for frame in frames[::stride]]
    scores = score(results, clip if stride == 1 else thinned(clip, stride))
    return scores | {"restarts": sum(follower.restarts for follower in method.followers)}


def thinned(clip: Path, stride: int) -> Path:
    truth, path = dict(np.load(clip.with_suffix(".npz"))), CACHE / "thinned.npz"
    by_frame = {k: v for k, v in truth.items() if v.shape[:1] == truth["unit"].shape}
    np.savez(path, **truth | {key: value[::stride] for key, value in by_frame.items()})
    return path


def parts() -> None:
    whole = load_model("asm")

    def changed(**settings: object) -> Model:
        return replace(whole, method=replace(whole.method, **settings))

    models = {
        "whole": whole,
        "one cluster": one_cluster(whole),
        "no KLT": changed(use_klt=False),
        "no adaptation": changed(learning_rate=0.0),
        "no mask": changed(use_mask=False),
    }
    for name, stride in ("wide", 1), ("wide", HASTE), ("real", 1):
        rows: dict[str, list[Figures]] = {label: [] for label in models}
        for clip in clips_of(name):
            frames = list(read_frames(clip))
            for label, model in models.items():
                rows[label].append(figures(model, clip, frames, stride))
        show(name if stride == 1 else "hasty", {label: pooled(it) for label, it in rows.items()})


def pooled(rows: list[Figures]) -> Figures:
    means = {key: np.mean([row[key] for row in rows]) for key in MEASURES if key in rows[0]}
    return means | {"restarts": sum(row["restarts"] for row in rows)}


def long() -> None:
    """One stream plays a clip to and fro; its first and last forward passes are scored."""
    for clip in case("wide", HEADS[0]), SHARED / "data/clips/turns.mp4":
        images = [frame.image for frame in read_frames(clip)]
        tracker, lap = tracker_for(load_model("asm"), clip), images + images[::-1]
        first = one_pass(tracker, images)
        for image in islice(cycle(lap), len(images), -(-LONG_FRAMES // len(lap)) * len(lap)):
            tracker.update(image)
        passes = {"first pass": first, f"after {LONG_FRAMES} frames": one_pass(tracker, images)}
        scores = {name: score(results, clip) for name, results in passes.items()}
        show(clip.stem, {n: {m: it[m] for m in MEASURES if m in it} for n, it in scores.items()})


def one_pass(tracker: Tracker, images: list[np.ndarray]) -> list[Result]:
    return [replace(tracker.update(image), frame=n) for n, image in enumerate(images)]


def cost() -> None:
    """Run it first: memory that other measures have freed would hide the trackers' own."""
    ratio = speed.ratio(case("wide", HEADS[0]), "asm")
    show("cost", {"asm": ratio | {"tracker_mib": speed.tracker_mib("asm")}})


if __name__ == "__main__":
    run_chosen(__doc__, cost, parts, long)
