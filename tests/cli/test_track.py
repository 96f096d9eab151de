import csv
import json
import signal
import subprocess
import sys
from fractions import Fraction
from importlib.metadata import version

import cv2
import numpy as np
import psutil
import pytest

import facewire
from facewire.formats.media.video import read_frames
from harness.serving import FACEWIRE, wait_until
from tests.videos import write_video


def results_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def centre(result):
    return np.mean(result["faces"][0]["points"], axis=0)


def test_a_video_to_all_three_formats_twice(run_facewire, clip, tmp_path):
    tmp_path /= "new folder"
    outs = [word for name in ("a.jsonl", "a.csv", "a.MP4") for word in ("--out", tmp_path / name)]
    for _ in range(2):
        run = run_facewire("track", clip, *outs)
        assert run.returncode == 0 and "more faces" not in run.stderr, run.stderr
    assert len(list(tmp_path.iterdir())) == 3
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


def test_a_folders_videos_are_tracked_and_what_is_left_out_is_said(
    run_facewire, portrait, tmp_path
):
    write_video(tmp_path / "a.MOV", [portrait] * 2)
    (tmp_path / "b.mp4").write_text("hello")
    (tmp_path / "c.png").symlink_to("nowhere")
    write_video(tmp_path / "d.mkv", [np.hstack([portrait, portrait])] * 2)
    (tmp_path / "more").mkdir()
    write_video(tmp_path / "more" / "e.mp4", [portrait])
    for _ in range(2):  # the second run must not take the overlay for an input
        run = run_facewire("track", tmp_path, "--out", "-", "--out", tmp_path / "drawn.mp4")
    results = map(json.loads, run.stdout.splitlines())
    assert [(it["source"], it["frame"], len(it["faces"])) for it in results] == [
        (name, frame, 1) for name in ("a.MOV", "d.mkv") for frame in (0, 1)
    ]
    assert run.returncode == 1
    for words in ("b.mp4: not a video", "c.png: ", "subfolders", "more faces in d.mkv"):
        assert words in run.stderr
    assert [frame.time_ms for frame in read_frames(tmp_path / "drawn.mp4")] == [0, 40, 73, 113]


@pytest.mark.parametrize("moment", ["importing", "writing"])
def test_ctrl_c_leaves_the_old_file_and_no_other(clip, tmp_path, moment):
    (tmp_path / "a.csv").write_text("precious")
    # Nobody reads standard output, so the command cannot finish.
    command = *FACEWIRE, "track", clip, "--out", tmp_path / "a.csv", "--out", "-"
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        if moment == "writing":
            process.stdout.readline()
        else:
            libraries = psutil.Process(process.pid).memory_maps
            wait_until(lambda: any("numpy" in library.path for library in libraries()))
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130 and b"Traceback" not in process.stderr.read()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("name", ["a.mp4", "a.jpg"])
def test_an_overlay_does_not_change_the_results(tmp_path, portrait, run_facewire, name):
    write_video(tmp_path / "a.mp4", [portrait] * 3)
    cv2.imwrite(str(tmp_path / "a.jpg"), portrait)
    alone, beside = tmp_path / "alone.jsonl", tmp_path / "beside.jsonl"
    run_facewire("track", tmp_path / name, "--out", alone)
    run_facewire("track", tmp_path / name, "--out", beside, "--out", tmp_path / "overlay.mp4")
    assert results_in(alone)[0]["faces"] and results_in(beside) == results_in(alone)


def test_pixels_that_are_not_square_give_the_same_pose(tmp_path, portrait, run_facewire):
    def tag(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    narrow = cv2.resize(portrait, (384, 512), interpolation=cv2.INTER_AREA)
    write_video(tmp_path / "a.mp4", [portrait] * 5)
    write_video(tmp_path / "b.mp4", [narrow] * 5, tag=tag)
    run_facewire("track", tmp_path, "--out", tmp_path / "out.jsonl")
    square, squeezed = results_in(tmp_path / "out.jsonl")[4::5]
    assert centre(squeezed) == pytest.approx(centre(square) * (0.75, 1), abs=2)
    far_mm = [result["faces"][0]["pose"]["position_mm"][2] for result in (square, squeezed)]
    assert far_mm[1] == pytest.approx(far_mm[0], rel=0.03)


def test_the_version_is_the_packages(run_facewire):
    assert run_facewire("--version").stdout == f"facewire {version('facewire')}\n"
    assert facewire.__version__ == version("facewire")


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
        ("CLIP --out old.csv --out junk.mp4/new.jsonl", "junk.mp4"),
        ("CLIP --out old.csv --out junk.mp4", "a video that facewire did not write"),
        ("junk.mp4 --out old.txt", ".jsonl"),
        ("junk.mp4 --out old.csv --max-faces 0", "max_faces"),
        ("junk.mp4 --out old.csv --model nobody", "nobody"),
        (". --out old.csv", "junk.mp4: not a video"),
        ("junk.mp4", "--out"),
    ],
)
def test_a_mistake_gets_one_line_and_harms_no_file(
    run_facewire, clip, tmp_path, monkeypatch, words, cause
):
    monkeypatch.chdir(tmp_path)
    for name in ("junk.mp4", "old.csv"):
        (tmp_path / name).write_text("precious")
    run = run_facewire("track", *(clip if word == "CLIP" else word for word in words.split()))
    assert run.returncode != 0 and cause in run.stderr and run.stderr.count("\n") == 1
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"] * 2


def test_tracking_imports_neither_the_server_nor_training():
    code = "import sys, facewire.cli.app, facewire.batch; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "numba" in modules and not modules & {"fastapi", "dbos", "xgboost", "sklearn"}
