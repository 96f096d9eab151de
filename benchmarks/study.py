"""Measure `facewire study`: its speed, its safety under kills, and its events and people.

    python -m benchmarks.study [ROW...] [--size 1]

The rows are speed, kills, acted, blinks, people, reader and scale. At size 1 they take hours;
a smaller size shrinks the counts and lengths, and each row prints those that it used.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
import pandas as pd

from benchmarks.acted import acted_clip
from benchmarks.cases import CACHE, HEADS, SHARED, as_480p, real_clips
from benchmarks.files import DECODE, lengthen, measure
from facewire.formats.media.video import read_frames
from facewire.study.spans import runs
from harness.browser import chromium
from harness.serving import FACEWIRE

CLIPS = SHARED / "data/clips"
_SLACK_S = 0.1  # by which an event may miss its truth
_LABELLED_SHUT, _LONGEST_BLINK_S = 0.5, 0.5
_DECODE_ALL = f"import sys\nfor sys.argv[1] in sys.argv[1:]: exec({DECODE!r})"


def speed(folder: Path, size: float) -> None:
    """720p videos beside decoding them on two cores; and a second run."""
    count, minutes = 2 * max(1, round(15 * size**0.5)), 2 * size**0.5
    videos = _copies(lengthen(CLIPS / "hd.mp4", folder / "one.mp4", minutes), folder / "in", count)
    with ThreadPoolExecutor(2) as threads:
        command = sys.executable, "-c", _DECODE_ALL
        halves = list(threads.map(lambda i: measure(*command, *videos[i::2]), (0, 1)))
    decoding = {"wall_s": max(it["wall_s"] for it in halves)}
    _show(
        videos=count,
        minutes=minutes,
        decoding=decoding | {"cpu_s": sum(it["cpu_s"] for it in halves)},
    )
    first, second = (_study(folder / "in", folder / "out", "--jobs", "2") for _ in range(2))
    _show(first=first, times_decoding=first["wall_s"] / decoding["wall_s"], second=second)


def kills(folder: Path, size: float) -> None:
    """Each try is a fresh study that is killed at a random moment, and then run again."""
    _copies(SHARED / "data/faults/cut.mp4", folder / "in", 4)
    whole_s = _study(folder / "in", folder / "whole")["wall_s"]
    whole = _contents(folder / "whole")
    rng = random.Random(0)
    same = 0
    tries = max(1, round(20 * size))
    for attempt in range(tries):
        out = folder / str(attempt)
        with suppress(subprocess.TimeoutExpired):  # which sends SIGKILL
            command = *FACEWIRE, "study", folder / "in", "--out", out
            subprocess.run(command, timeout=rng.uniform(0.2, 1) * whole_s, capture_output=True)
        left = {name: data for name, data in _contents(out).items() if name.name[0] != "."}
        _study(folder / "in", out)
        same += left.items() <= whole.items() and _contents(out) == whole
    _show(kills=tries, same_bytes=same)


def acted(folder: Path, size: float) -> None:
    clips = [acted_clip(head) for head in HEADS[: max(1, round(len(HEADS) * size))]]
    found = _events([clip for clip, _ in clips], folder)
    for event in ("blink", "smile", "talk", "look_away", "nod", "shake"):
        truth = [(clip.name, *it[1:]) for clip, events in clips for it in events if it[0] == event]
        _score(event, found, truth)


def blinks(folder: Path, size: float) -> None:
    """A labelled blink has both eyes over a half, for no longer than half a second."""
    clips, truth = real_clips(), []
    clips = clips[: max(1, round(len(clips) * size))]
    found = _events(clips, folder)
    for clip in clips:
        labels = np.load(clip.with_suffix(".npz"))
        names = labels["expression_names"].tolist()
        lids = labels["expression"][:, [names.index(f"eyeBlink{it}") for it in ("Left", "Right")]]
        table = pd.read_csv(folder / f"{clip.name}.csv", usecols=["frame", "timestamp"])
        times_s = table.drop_duplicates("frame").timestamp.tolist()
        for start, stop in runs(lids.min(axis=1) > _LABELLED_SHUT):
            if times_s[stop - 1] - times_s[start] < _LONGEST_BLINK_S:
                truth.append((clip.name, times_s[start], times_s[stop - 1]))
    _score("blink", found, truth)


def people(folder: Path, size: float) -> None:
    """Real clips joined A, B, A, C, B; a person's second piece is a later part of their clip."""
    for cast in (
        ("webcam", "glances", "turns"),
        ("glasses", "grimaces", "hd"),
        ("turns", "hands", "webcam"),
    ):
        sources = [read_frames(CLIPS / f"{name}.mp4", colour=True) for name in cast]
        with av.open(joined := folder / f"{'-'.join(cast)}.mp4", "w") as video:
            stream = video.add_stream("libx264", 30, {"crf": "18", "preset": "ultrafast"})
            stream.codec_context.width, stream.codec_context.height = 640, 480
            for who in (0, 1, 0, 2, 1):
                for frame in islice(sources[who], 30, 30 + max(30, round(100 * size))):
                    video.mux(
                        stream.encode(av.VideoFrame.from_ndarray(as_480p(frame.image), "bgr24"))
                    )
            video.mux(stream.encode())
        _study(joined, folder / "out")
        table = pd.read_csv(folder / "out" / f"{joined.name}.csv")
        order = table.groupby(5 * (table.frame - 1) // table.frame.max()).person.median()
        _show(cast=cast, people=table.person.nunique(), order=order.tolist())


def reader(folder: Path, size: float) -> None:
    """exploface, which reads OpenFace's CSV, is installed on first use."""
    if not (target := CACHE / "exploface").exists():
        pip = sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", target
        subprocess.run([*pip, "exploface", "elanwriter"], check=True)
    sys.path.append(str(target))
    import exploface

    _study(CLIPS / "grimaces.mp4", folder)
    print(exploface.get_statistics(str(folder / "grimaces.mp4.csv")))


def scale(folder: Path, size: float) -> None:
    """Many videos, and one long one, each beside a tenth; and the time to open the report."""
    small = SHARED / "data/faults/smile_first.mp4"
    for share in (size / 10, size):
        count, minutes = max(1, round(300 * share)), 180 * share
        _copies(small, many := folder / f"many-{share}", count)
        long = lengthen(small, folder / f"long-{share}.mp4", minutes)
        for source, amount in ((many, {"videos": count}), (long, {"minutes": minutes})):
            figures = _study(source, out := folder / f"out-{source.name}")
            _show(**amount, **figures, report_opens_s=_opening_s(out / "report.html"))


def _opening_s(report: Path) -> float:
    with chromium(Path(os.devnull)) as browser:
        page = browser.new_page()
        start_s = time.perf_counter()
        page.goto(report.as_uri())
        return time.perf_counter() - start_s


def _events(clips: list[Path], out: Path) -> pd.DataFrame:
    measure(*FACEWIRE, "study", *clips, "--out", out)
    return pd.read_csv(out / "events.csv")


def _score(event: str, found: pd.DataFrame, truth: list[tuple[str, float, float]]) -> None:
    """An event is right if it overlaps a true one that no other has taken."""
    missed, false = list(truth), []
    for _, row in found[found.event == event].iterrows():
        for video, start_s, end_s in missed:
            if (
                video == row.video
                and start_s - _SLACK_S < row.end_s
                and row.start_s < end_s + _SLACK_S
            ):
                missed.remove((video, start_s, end_s))
                break
        else:
            false.append((row.video, row.start_s, row.end_s))
    right = len(truth) - len(missed)
    precision, recall = right / (right + len(false) or 1), right / (len(truth) or 1)
    _show(
        event=event, true=len(truth), precision=precision, recall=recall, missed=missed, false=false
    )


def _copies(video: Path, folder: Path, count: int) -> list[Path]:
    folder.mkdir()
    for copy in (copies := [folder / f"{number}.mp4" for number in range(count)]):
        copy.symlink_to(video)
    return copies


def _contents(folder: Path) -> dict[Path, bytes]:
    return {file.relative_to(folder): file.read_bytes() for file in folder.glob("*")}


def _study(source: Path, out: Path, *options: str) -> dict[str, float]:
    return measure(*FACEWIRE, "study", source, "--out", out, *options)


def _show(**figures: object) -> None:
    print(json.loads(json.dumps(figures), parse_float=lambda it: round(float(it), 2)), flush=True)


def main() -> None:
    rows = {row.__name__: row for row in (speed, kills, acted, blinks, people, reader, scale)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("rows", nargs="*", default=list(rows))
    parser.add_argument("--size", type=float, default=1)
    args = parser.parse_args()
    for name in args.rows:
        with TemporaryDirectory() as folder:
            rows[name](Path(folder), args.size)


if __name__ == "__main__":
    main()
