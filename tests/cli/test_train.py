import json
import os

import pytest

from facewire import Tracker
from facewire.formats.media.video import read_frames
from harness.labelling import label_video, noise_labels, run_job, zipped


@pytest.fixture
def labels(http, clip, tmp_path, request):
    label_video(http, request.node.name[:60], clip)
    path = tmp_path / "labels.zip"
    path.write_bytes(http.get(f"/v1/datasets/{request.node.name[:60]}/export").content)
    return path


def test_the_command_and_the_job_train_the_same_model(run_facewire, labels, http, tmp_path):
    run = run_facewire("train", labels, "--out", tmp_path / "ann.fwm", "--seed", 3)
    assert run.returncode == 0 and "left-out" in run.stdout, run.stderr
    http.put("/v1/datasets/same", content=labels.read_bytes())
    run_job(http, kind="train", dataset="same", model="same", seed=3)
    assert http.get("/v1/models/same/file").content == (tmp_path / "ann.fwm").read_bytes()


def test_optimise_keeps_the_best_when_its_budget_ends(run_facewire, labels, clip, tmp_path):
    out, report = tmp_path / "ann.fwm", tmp_path / "report.json"
    flags = "--video", clip, "--out", out, "--report", report, "--budget-s", 1
    run = run_facewire("optimise", labels, *flags)
    assert run.returncode == 0, run.stderr
    found = json.loads(report.read_text())
    assert found["best_cost"] <= found["start_cost"] and found["generations"]
    assert Tracker(out).update(next(read_frames(clip)).image).faces[0].points.shape == (9, 2)


def test_a_missing_openmp_is_named_before_training(run_facewire, tmp_path, monkeypatch):
    (tmp_path / "a.zip").write_bytes(zipped(noise_labels()))
    (tmp_path / "xgboost.py").write_text("raise ValueError('libomp.dylib could not be loaded')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    run = run_facewire("train", tmp_path / "a.zip", "--out", tmp_path / "a.fwm")
    assert run.returncode == 1 and "brew install libomp" in run.stderr
    assert run.stderr.count("\n") == 1 and not list(tmp_path.glob("*.fwm*"))


@pytest.mark.parametrize(("out", "cause"), [("m.fwm", "a.pts: line 1"), ("a.pts", "twice")])
def test_a_mistake_is_named_in_one_line(run_facewire, tmp_path, out, cause):
    (tmp_path / "a.pts").write_text("one two")
    run = run_facewire("train", tmp_path / "a.pts", "--out", tmp_path / out)
    assert run.returncode == 1 and cause in run.stderr and run.stderr.count("\n") == 1
