"""Each way in, once, for another system or other versions of the dependencies.

Its name keeps it out of the suite; .ci/check-lowest and .ci/check-windows run it on the wheel.
"""

import csv
import json
import socket
import struct
import subprocess

import cv2
import numpy as np
import psutil
import pytest

from harness.labelling import await_job, label_video, run_job, start_job
from harness.serving import FACEWIRE, serving, wait_until
from harness.sockets import ask, encoded, stream

CLIP_FRAMES = 120


@pytest.fixture
def succeed(run_facewire):
    def run(*words):
        process = run_facewire(*words)
        assert process.returncode == 0, process.stderr

    return run


@pytest.fixture(scope="module")
def nose(server, clip):
    """The name of a stored dataset."""
    with server.client() as http:
        label_video(http, "Zoë's nose", clip, count=4)
    return "Zoë's nose"


def faces_in(jsonl):
    """The faces of the clip's results, nearly all of which must have one."""
    results = [json.loads(line) for line in jsonl.splitlines()]
    faces = [face for result in results for face in result["faces"]]
    assert len(results) == CLIP_FRAMES and len(faces) > 0.9 * CLIP_FRAMES
    return faces


def test_a_clip_is_tracked_into_each_format_and_again_over_them(succeed, clip, tmp_path):
    lines, table, overlay = (tmp_path / "顔 é" / f"out.{kind}" for kind in ("jsonl", "csv", "mp4"))
    for _ in range(2):
        succeed("track", clip, "--out", lines, "--out", table, "--out", overlay)
    assert len(faces_in(lines.read_bytes())[0]["points"]) == 68
    assert len(list(csv.DictReader(table.read_text().splitlines()))) == CLIP_FRAMES
    assert set(lines.parent.iterdir()) == {lines, table, overlay}


def test_a_clip_is_tracked_from_pipe_to_pipe(clip):
    command = [*FACEWIRE, "track", "-", "--out", "-"]
    with clip.open("rb") as video:
        faces_in(subprocess.check_output(command, stdin=video, timeout=600))


def test_a_folder_of_pictures_is_tracked(succeed, portrait, tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    for suffix in (".jpg", ".png", ".webp", ".bmp"):
        (folder / f"顔{suffix}").write_bytes(encoded(portrait, suffix))
    succeed("track", folder, "--out", tmp_path / "out.jsonl")
    results = map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines())
    assert [len(result["faces"]) for result in results] == [1] * 4


def test_the_bridge_sends_a_pose(succeed, clip):
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(5)
        succeed("bridge", clip, "--to", "opentrack", "--port", listener.getsockname()[1])
        distance_cm = struct.unpack("<6d", listener.recv(1024))[2]
    assert 10 < abs(distance_cm) < 200


def test_the_server_gives_its_pages_and_tracks_a_stream(server, http, portrait):
    for path in ("/", "/docs", "/openapi.json", "/metrics", "/v1/models"):
        assert http.get(path).is_success, path
    assert "javascript" in http.get("/static/facewire.js").headers["content-type"]
    with stream(server) as connection:
        (face,) = ask(connection, encoded(portrait))["faces"]
    assert np.mean(face["points"], axis=0) == pytest.approx((225, 125), abs=15)
    blank = encoded(cv2.blur(portrait, (200, 200)))
    assert http.post("/v1/landmarks", content=blank).json()["faces"] == []


def test_the_log_is_utf_8(server, http):
    assert http.get("/v1/datasets/Zoë顔").status_code == 404
    wait_until(lambda: "Zoë顔".encode() in server.log.read_bytes(), 30)


def test_jobs_train_a_model_and_track_with_it(http, nose):
    run_job(http, kind="train", dataset=nose, model="nose", recipe="linear")
    job = run_job(http, kind="track", dataset=nose, model="nose")
    assert len(faces_in(http.get(f"/v1/jobs/{job['id']}/results.jsonl").text)[0]["points"]) == 9
    assert http.delete("/v1/models/nose").is_success


def test_the_command_line_trains_a_model_and_tracks_with_it(succeed, http, nose, clip, tmp_path):
    labels, model, out = tmp_path / "labels.zip", tmp_path / "nose.fwm", tmp_path / "out.jsonl"
    labels.write_bytes(http.get(f"/v1/datasets/{nose}/export").raise_for_status().content)
    succeed("train", labels, "--out", model)
    succeed("track", clip, "--model", model, "--out", out)
    assert len(faces_in(out.read_bytes())[0]["points"]) == 9


def test_a_killed_server_leaves_no_process_and_the_next_one_does_its_job(clip, tmp_path):
    with serving(tmp_path / "data", "--workers", 2) as server, server.client() as http:
        http.put("/v1/datasets/clip/video", content=clip.read_bytes()).raise_for_status()
        job_url = start_job(http, kind="track", dataset="clip")
        await_job(http, job_url, until=lambda job: job["state"] != "queued")
        children = psutil.Process(server.process.pid).children(recursive=True)
        server.process.kill()
        assert len(children) >= 3
        wait_until(lambda: not psutil.wait_procs(children, timeout=1)[1], 60)
    with serving(tmp_path / "data") as server, server.client() as http:
        assert await_job(http, job_url)["state"] == "done"
        assert http.delete("/v1/datasets/clip").is_success
        wait_until(lambda: not any((server.data / "datasets").iterdir()), 60)
