import csv
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest

from facewire.formats.media.video import read_frames
from tests.videos import write_video


def results_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def centre(result):
    return np.mean(result["faces"][0]["points"], axis=0)


def test_a_video_to_all_three_formats(run_facewire, clip, tmp_path):
    outs = [word for name in ("a.jsonl", "a.csv", "a.MP4") for word in ("--out", tmp_path / name)]
    assert run_facewire("track", clip, *outs).returncode == 0
    results = results_in(tmp_path / "a.jsonl")
    assert [result["frame"] for result in results] == list(range(120))
    assert sum(bool(result["faces"]) for result in results) > 110
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    x, y = results[0]["faces"][0]["points"][8]
    assert len(rows) == 120 and float(rows[0]["y_8"]) == pytest.approx(y, abs=0.06)
    drawn = list(read_frames(tmp_path / "a.MP4", colour=True))
    assert [frame.time_ms for frame in drawn] == pytest.approx(
        [r["time_ms"] for r in results], abs=1
    )
    assert drawn[0].image[round(y), round(x)].argmax() == 1


def test_a_folder_of_unrelated_pictures_with_a_bad_one(run_facewire, portrait, tmp_path):
    cv2.imwrite(str(tmp_path / "a Zoë.JPG"), portrait)
    cv2.imwrite(str(tmp_path / "c.png"), np.roll(portrait, 200, axis=1))
    cv2.imwrite(str(tmp_path / "d.webp"), 0 * portrait)
    for litter in ("b.jpg", "._a.jpg", "notes.txt"):
        (tmp_path / litter).write_text("hello")
    run = run_facewire("track", tmp_path, "--out", tmp_path / "out.jsonl")
    assert run.returncode == 1 and "b.jpg: expected a JPEG" in run.stderr
    first, moved, blank = results_in(tmp_path / "out.jsonl")
    assert (first["source"], moved["source"], blank["faces"]) == ("a Zoë.JPG", "c.png", [])
    assert np.allclose(centre(moved) - centre(first), (200, 0), atol=1)


def test_a_cut_video_keeps_its_results_and_fails(run_facewire, clip, tmp_path):
    images = [frame.image for frame in read_frames(clip, colour=True)]
    path = write_video(tmp_path / "a.mp4", images, movflags="faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    run = run_facewire("track", path, "--out", tmp_path / "a.jsonl")
    count = len(results_in(tmp_path / "a.jsonl"))
    assert run.returncode == 1 and f"cut short: {count} frames" in run.stderr and count > 30


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("missing.mp4 --out old.csv", "missing.mp4"),
        ("junk.mp4 --out old.csv", "not a video"),
        ("junk.mp4 --out junk.mp4", "overwritten"),
        ("junk.mp4 --out new.csv --out ./new.csv", "twice"),
        ("junk.mp4 --out old.csv --out no/new.jsonl", "no folder"),
        ("junk.mp4 --out old.txt", ".jsonl"),
        ("junk.mp4 --out old.csv --max-faces 0", "max_faces"),
        ("junk.mp4 --out old.csv --model nobody", "nobody"),
        (". --out old.csv", "no pictures"),
        ("junk.mp4", "--out"),
    ],
)
def test_a_mistake_gets_one_line_and_harms_no_file(
    run_facewire, tmp_path, monkeypatch, words, cause
):
    monkeypatch.chdir(tmp_path)
    for name in ("junk.mp4", "old.csv"):
        (tmp_path / name).write_text("precious")
    run = run_facewire("track", *words.split())
    assert run.returncode != 0 and cause in run.stderr and run.stderr.count("\n") == 1
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"] * 2


def test_tracking_imports_neither_the_server_nor_training():
    code = "import sys, facewire.cli.main, facewire.batch; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "numba" in modules and not modules & {"fastapi", "dbos", "xgboost", "sklearn"}
