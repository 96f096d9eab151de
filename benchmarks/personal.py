"""Trackers trained from a few labelled frames: accuracy, cost, the paper's table, and the search.

python -m benchmarks.personal accuracy [--video]   rendered heads: exact, rough and skin labels
python -m benchmarks.personal real [--video]       second halves of the real clips
python -m benchmarks.personal cost                 training time, memory and size, and speed.py
python -m benchmarks.personal paper                paper beside linear; draws docs/error-curves.png
python -m benchmarks.personal optimise [--scale 3] [--recipe paper] [--budget-s 600]
python -m benchmarks.personal published [--budget-s 600]   the paper's whole method, search included
"""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from itertools import islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import cv2
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.cases import (
    CACHE,
    HEADS,
    ROOT,
    SHARED,
    case,
    focal_px_of,
    peers_python,
    real_clips,
    score,
)
from facewire import Tracker
from facewire.formats.label_sets import read_labels
from facewire.formats.label_sets.frames import Labels
from facewire.formats.media.video import read_frames
from facewire.tracking.model import Model
from facewire.training.genes import DEFAULTS, Genome
from facewire.training.recipes import train
from facewire.training.search.budget import Budget
from facewire.training.search.cost import candidate_cost, track_between_labels
from facewire.training.search.genetic import search
from harness.labelling import pts

PAPER_POINTS = np.r_[17:27, 30:68]
PAPER_CLIPS = "webcam", "turns", "restless", "grimaces"  # the longest, and the widest turns
TEST_FRAMES_APART = 30
SIZES = ((5, 68), (19, 68), (50, 68), (500, 68), (19, 1), (19, 20), (19, 200), (500, 200))


def picked(clip: Path, *options: str) -> Path:
    folder = CACHE / "labels" / "".join((clip.stem, *options))
    if not folder.exists():
        tool = SHARED / "tools/pick_labels.py"
        subprocess.run([sys.executable, tool, clip, folder, *options], check=True)
    return folder


def tracked(model: Model | str, clip: Path, **options: object) -> dict[str, float]:
    tracker = Tracker(model, focal_px=focal_px_of(clip))
    results = (tracker.update(frame.image, frame.time_ms) for frame in read_frames(clip))
    return score(results, clip, **options)


def show(name: str, rows: list[dict[str, float]], *keys: str) -> None:
    means = (f"{key} {np.mean([row[key] for row in rows]):.3f}" for key in keys)
    each = [row[keys[0]] for row in rows]
    print(f"{name:28}", *means, each if len(each) > 1 else "", sep="  ", flush=True)


def accuracy(args: argparse.Namespace) -> None:
    keys = "median", "within10", "wobble", "hidden_median", "hidden_f1"
    show("generic", [tracked("generic", case("wide", head)) for head in args.heads], *keys)
    for name, option in ("exact", "--scheme=68"), ("rough", "--rough"), ("skin", "--scheme=skin"):
        rows, scheme = [], "skin" if name == "skin" else "68"
        for head in args.heads:
            enrol = case("enrol", head)
            labels = read_labels(picked(enrol, option))
            model = train(labels, args.recipe, enrol if args.video else None)
            rows.append(tracked(model, case("wide", head), scheme=scheme))
        show(name, rows, *keys)


def halved_clips() -> list[Path]:
    """The real clips that have a face in their second half too."""
    shown = {clip: np.load(clip.with_suffix(".npz"))["visible"] for clip in real_clips()}
    return [clip for clip, visible in shown.items() if visible[len(visible) // 2 :].any()]


def real(args: argparse.Namespace) -> None:
    rows = []
    for clip in halved_clips():
        labels = read_labels(picked(clip, "--first-half"))
        model = train(labels, args.recipe, clip if args.video else None)
        own, generic = (tracked(it, clip, second_half=True) for it in (model, "generic"))
        rows.append(own | {f"generic_{key}": value for key, value in generic.items()})
        show(clip.name, rows[-1:], "median", "generic_median", "within10", "generic_within10")
    show("mean", rows, "median", "generic_median", "within10", "generic_within10")


def write_sized(folder: Path, clip: Path, frames: int, points: int) -> None:
    """Past the 68, points lie on the lines between neighbours."""
    truth_px = np.load(clip.with_suffix(".npz"))["points"]
    places = np.linspace(67, 0, points) if points != 68 else np.arange(68)
    numbers = np.linspace(0, len(truth_px) - 1, frames).astype(int)
    for frame in read_frames(clip):
        shape = [np.interp(places, range(68), axis) for axis in truth_px[frame.index].T]
        for number in np.flatnonzero(numbers == frame.index):
            cv2.imwrite(str(folder / f"{number}.png"), frame.image)
            (folder / f"{number}.pts").write_bytes(pts(np.transpose(shape)))


def cost(args: argparse.Namespace) -> None:
    enrol = case("enrol", args.heads[0])
    for frames, points in SIZES:
        with TemporaryDirectory() as folder:
            write_sized(Path(folder), enrol, frames, points)
            out, start_s = CACHE / f"sized-{frames}-{points}.fwm", time.perf_counter()
            command = ["-m", "facewire", "train", folder, "--out", out, "--recipe", args.recipe]
            run = subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)
            _, status, used = os.wait4(run.pid, 0)
            assert status == 0, command
        print(
            f"{frames:3} frames of {points:3} points: {time.perf_counter() - start_s:5.1f} s,",
            f"CPU {used.ru_utime + used.ru_stime:5.1f} s, {used.ru_maxrss >> 10} MiB,",
            f"file {out.stat().st_size / 1e6:.2f} MB",
            flush=True,
        )
    tool, model = SHARED / "tools/speed.py", CACHE / "sized-19-68.fwm"
    wide = case("wide", args.heads[0])
    subprocess.run([sys.executable, tool, peers_python(), wide, "--model", model], check=True)


def protocol_errors(model: Model, clip: Path) -> np.ndarray:
    """Of the visible points at each test frame, where the tracker is then put right."""
    truth = dict(np.load(clip.with_suffix(".npz")))
    points_px, visible = truth["points"][:, PAPER_POINTS], truth["visible"][:, PAPER_POINTS]
    first = len(points_px) // 2 if clip in real_clips() else 0
    numbers = [n for n in range(first, len(points_px), TEST_FRAMES_APART) if visible[n].any()]
    stops = {n: (model, points_px[n]) for n in numbers}
    errors = [
        100 * np.linalg.norm(found_px - points_px[n], axis=1)[visible[n]] / truth["unit"][n]
        for n, found_px in track_between_labels(islice(read_frames(clip), first, None), stops)
    ]
    return np.concatenate(errors[1:])


def compare(pairs: list[tuple[Path, Path]]) -> dict[str, list[float]]:
    """Each pair is labels, and the clip to track."""
    errors: dict[str, list[float]] = {}
    for (folder, clip), recipe in product(pairs, ("personal", "paper", "linear")):
        models = {recipe: (model := train(read_labels(folder), recipe))}
        if recipe != "personal":
            free = replace(model, method=replace(model.method, leash=np.inf))
            models = {f"{recipe}, as published": free, f"{recipe}, with the leash": model}
        for name, one in models.items():
            errors.setdefault(name, []).extend(protocol_errors(one, clip))
    show_errors(errors)
    return errors


def show_errors(errors: dict[str, list[float]]) -> None:
    for name, row in errors.items():
        within10 = 100 * np.less(row, 10).mean()
        print(f"{name:24} within10 {within10:.1f}  median {np.median(row):.2f}", flush=True)


def paper(args: argparse.Namespace) -> None:
    real = [clip for clip in halved_clips() if clip.stem in PAPER_CLIPS]
    sets = {
        "Real clips, model-labelled": [(picked(c, "--scheme=48", "--first-half"), c) for c in real],
        "Rendered heads, to full profile": [
            (picked(case("enrol", head), "--scheme=48"), case("wide", head)) for head in args.heads
        ],
    }
    figure = Figure((10, 3.9), layout="constrained")
    for axes, (title, pairs) in zip(figure.subplots(1, 2), sets.items(), strict=True):
        print(title)
        draw_curves(axes, title, compare(pairs))
    figure.axes[0].legend(loc="lower right")
    figure.savefig(ROOT / "docs/error-curves.png", dpi=100)


def draw_curves(axes: Axes, title: str, errors: dict[str, list[float]]) -> None:
    limits, colours = np.linspace(0, 20, 200), {"personal": "C2", "paper": "C0", "linear": "C1"}
    for name, row in errors.items():
        shares = [100 * np.less(row, limit).mean() for limit in limits]
        style = "--" if "leash" in name else "-"
        axes.plot(limits, shares, style, color=colours[name.partition(",")[0]], label=name)
    axes.set(xlim=(0, 20), ylim=(0, 101), title=title)
    axes.set(xlabel="Error, in percent of the face unit", ylabel="Points within that error, %")
    axes.grid(alpha=0.3)


def searched(labels: Labels, clip: Path, recipe: str, start: Genome, budget_s: float) -> Genome:
    budget = Budget(budget_s)
    evaluate = budget.in_turn(
        lambda genome: candidate_cost(labels, clip, recipe, genome), time.process_time
    )
    found = search(recipe, evaluate, budget, start=start)
    print(json.dumps(found), flush=True)
    return found["best_genome"]


def published(args: argparse.Namespace) -> None:
    """With no leash. The search sees the first half of `turns`; the errors are on second halves."""
    clips = {clip.stem: clip for clip in halved_clips() if clip.stem in PAPER_CLIPS}
    labels = {
        name: read_labels(picked(clip, "--scheme=48", "--first-half"))
        for name, clip in clips.items()
    }
    with patch("facewire.training.personal.paper._LEASH", np.inf):
        for recipe in ("linear", "paper"):
            found = searched(
                labels["turns"], clips["turns"], recipe, DEFAULTS[recipe], args.budget_s
            )
            errors = {
                name: protocol_errors(train(labels[name], recipe, genome=found), clip)
                for name, clip in clips.items()
            }
            errors["all"] = np.concatenate(list(errors.values()))
            show_errors({f"{recipe}, {name}": row for name, row in errors.items()})


def optimise(args: argparse.Namespace) -> None:
    """The search sees enrol, and the errors are on wide. The budget is in CPU seconds."""
    enrol, wide = case("enrol", args.heads[0]), case("wide", args.heads[0])
    labels, defaults = read_labels(picked(enrol, f"--scheme={args.scheme}")), DEFAULTS[args.recipe]
    sizes = "support", "offset", "noise"
    start = [gene | {size: gene[size] * args.scale for size in sizes} for gene in defaults]
    found = searched(labels, enrol, args.recipe, start, args.budget_s)
    for name, genome in ("defaults", defaults), ("start", start), ("found", found):
        model = train(labels, args.recipe, genome=genome)
        show(name, [tracked(model, wide, scheme=args.scheme)], "median", "within10")


if __name__ == "__main__":
    measures = {
        measure.__name__: measure for measure in (accuracy, real, cost, paper, optimise, published)
    }
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--heads", type=int, nargs="+", default=HEADS)
    parser.add_argument("--recipe", default="personal")
    parser.add_argument("--video", action="store_true", help="train with the unlabelled frames too")
    parser.add_argument("--scheme", default="48", help="of the search")
    parser.add_argument("--scale", type=float, default=1, help="of the search's first genes")
    parser.add_argument("--budget-s", type=float, default=600)
    arguments = parser.parse_args()
    measures[arguments.measure](arguments)
