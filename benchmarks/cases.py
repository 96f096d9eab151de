"""The evaluation data beside the checkout: its standard cases, and its scorer."""

import argparse
import os
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import cv2
import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table

from facewire import Result

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
CACHE = ROOT / ".cache"
HEADS = (140, 141, 143, 172)
FOCAL_PX = 600.0
_OPTIONS = {
    "wide": [],
    "midway": ["--skip", "35"],
    "hand": ["--hand", "--max-yaw", "45"],
    "still": ["--still", "--frames", "120"],
    "acting": ["--acting", "--gaze", "--frames", "1080", "--max-yaw", "30"],
    "enrol": [],
}


def case(name: str, head: int) -> Path:
    """A rendered clip, with its truth beside it; made on first use, which takes 20 seconds."""
    clip = CACHE / "cases" / f"{name}-{head}.mp4"
    if not clip.with_suffix(".npz").exists():  # the truth is written last
        clip.parent.mkdir(parents=True, exist_ok=True)
        seed = head + 1000 if name == "enrol" else head
        command = [SHARED / "tools/render_head.py", SHARED / f"data/heads/{head}.npz", clip]
        subprocess.run([sys.executable, *command, f"--seed={seed}", *_OPTIONS[name]], check=True)
    return clip


def focal_px_of(clip: Path) -> float | None:
    """Only that of a rendered clip is known."""
    return None if SHARED in clip.parents else FOCAL_PX


def as_480p(image: np.ndarray) -> np.ndarray:
    """Fitted into 640 × 480, with its edges drawn out."""
    zoom = min(640 / image.shape[1], 480 / image.shape[0])
    image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    lacking = 0, 480 - image.shape[0], 0, 640 - image.shape[1]
    return cv2.copyMakeBorder(image, *lacking, cv2.BORDER_REPLICATE)


def real_clips() -> list[Path]:
    """The ten model-labelled clips."""
    files = sorted((SHARED / "data/clips").iterdir())
    return [clip for clip in files if clip.suffix != ".npz" and clip.with_suffix(".npz") in files]


def score(results: Path | Iterable[Result], truth: Path, **options: object) -> dict[str, float]:
    """The scorer's figures for a JSON Lines file or for results; `truth` may be the clip's path."""
    scorer = runpy.run_path(str(SHARED / "tools/score.py"))["score"]
    if isinstance(results, Path):
        return scorer(results, truth.with_suffix(".npz"), **options)
    with tempfile.TemporaryDirectory() as folder:
        lines = Path(folder) / "results.jsonl"
        lines.write_bytes(b"\n".join(result.to_json() for result in results))
        return scorer(lines, truth.with_suffix(".npz"), **options)


def peers_python() -> Path:
    """The peers need an environment of their own, on Python 3.11; it is made on first use."""
    folder = CACHE / "peers"
    python = folder / "bin/python"
    if not (folder / "ready").exists():
        subprocess.run(
            [os.environ.get("PEERS_BASE", "python3.11"), "-m", "venv", folder], check=True
        )
        needs = SHARED / "tools/peers-requirements.txt"
        subprocess.run([python, "-m", "pip", "install", "-q", "-r", needs], check=True)
        (folder / "ready").touch()
    return python


def run_chosen(usage: str, *measures: Callable[[], None]) -> None:
    """Those that the command line names, or else all."""
    by_name, parser = {it.__name__: it for it in measures}, argparse.ArgumentParser(usage=usage)
    parser.add_argument("measures", nargs="*", default=list(by_name))
    for name in parser.parse_args().measures:
        by_name[name]()


def show(title: str, columns: dict[str, dict[str, float]]) -> None:
    table = Table(title, *columns, box=box.MARKDOWN)
    for measure in next(iter(columns.values())):
        cells = (
            f"{column[measure]:.4g}" if measure in column else "" for column in columns.values()
        )
        table.add_row(measure, *cells)
    Console(width=120).print(table)
