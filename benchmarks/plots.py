"""The error by yaw on the wide case, beside the peers'."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.accuracy import clips_of
from benchmarks.cases import ROOT

BAND_DEG = 10


def _errors(results: Path | list, clip: Path) -> tuple[np.ndarray, np.ndarray]:
    """Of each visible inner point, with its frame's yaw; a frame with no face is far off."""
    truth = dict(np.load(clip.with_suffix(".npz")))
    lines = (
        results.read_text().splitlines()
        if isinstance(results, Path)
        else [r.to_json() for r in results]
    )
    faces = [json.loads(line)["faces"] for line in lines]
    points = np.array([own[0]["points"] if own else np.full((68, 2), 1e4) for own in faces])
    errors = 100 * np.linalg.norm(points - truth["points"], axis=2) / truth["unit"][:, None]
    counted = truth["visible"] & (np.arange(68) >= 17)
    return errors[counted], np.broadcast_to(abs(truth["pose_deg"][:, :1]), counted.shape)[counted]


def draw_error_by_yaw(runs: dict[str, Callable]) -> None:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes, lows = figure.subplots(), np.arange(0, 90, BAND_DEG)
    for name, run in runs.items():
        errors, yaws = np.hstack([_errors(run(clip), clip) for clip in clips_of("wide")])
        medians = [np.median(errors[(yaws >= low) & (yaws < low + BAND_DEG)]) for low in lows]
        axes.plot(lows + BAND_DEG / 2, medians, "o-", label=name)
    axes.set(xlabel="Yaw, degrees", ylabel="Median error, % of the face unit", ylim=(0, 10))
    axes.set_title("Rendered heads, turning to full profile")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(ROOT / "docs/error-by-yaw.png", dpi=110)
