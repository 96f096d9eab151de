import csv
import json

import httpx
import pytest

from facewire.errors import BusyError
from facewire.jobs import client
from facewire.jobs.requests import TrackRequest
from facewire.store.folder import DataFolder
from harness.labelling import await_job, label_video, noise_labels, run_job, start_job, zipped
from harness.serving import free_port, serving, wait_until
from tests.videos import write_video


def test_a_video_is_tracked_into_both_formats(http, server, clip):
    http.put("/v1/datasets/tracked/video", content=clip.read_bytes())
    job = run_job(http, kind="track", dataset="tracked")
    url = f"/v1/jobs/{job['id']}"
    results = [json.loads(line) for line in http.get(f"{url}/results.jsonl").iter_lines()]
    rows = list(csv.DictReader(http.get(f"{url}/results.csv").iter_lines()))
    assert job["progress"] == 1 and job["report"]["frames"] == len(results) == len(rows) == 120
    assert job["report"]["frames_with_face"] == sum(bool(one["faces"]) for one in results) > 90
    assert http.post(f"{url}/cancel").json() == job and job in http.get("/v1/jobs").json()
    assert http.delete(url).status_code == 204
    assert http.get(url).status_code == 404 and not list(server.data.glob(f"results/{job['id']}"))


def test_a_cut_video_fails_its_job_and_keeps_the_results(http, portrait, tmp_path):
    video = write_video(tmp_path / "a.mkv", [portrait] * 40, "mjpeg", "yuvj420p").read_bytes()
    http.put("/v1/datasets/cut/video", content=video[: len(video) * 3 // 4]).raise_for_status()
    url = start_job(http, kind="track", dataset="cut")
    job = await_job(http, url)
    count = len(http.get(f"{url}/results.jsonl").raise_for_status().text.splitlines())
    assert job["state"] == "failed" and f"cut short: {count} frames" in job["error"]


def test_a_running_search_is_cancelled_and_frees_the_worker(http, server, clip):
    dataset = label_video(http, "cancelled", clip)
    url = start_job(http, kind="optimise", dataset="cancelled", model="cancelled")
    await_job(http, url, until=lambda job: job["step"])
    assert http.post(f"{url}/cancel").json()["state"] == "cancelled"
    job = run_job(http, kind="train", dataset="cancelled", model="trained", recipe="linear")
    assert list(job["report"]["points"]) == dataset["points"]
    assert http.get("/v1/models/trained").json()["report"] == job["report"]
    assert http.get("/v1/models/cancelled").status_code == 404
    wait_until(lambda: not (server.data / "inputs" / url.rpartition("/")[2]).exists())


def test_a_failed_job_names_the_cause(http):
    http.put("/v1/datasets/faceless", content=zipped(noise_labels()))
    job = await_job(http, start_job(http, kind="train", dataset="faceless", model="faceless"))
    assert job["state"] == "failed" and "internal" not in job["error"]


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"dataset": "nobody"}, 404, "no dataset"),
        ({"model": "generic"}, 422, "bundled"),
        ({"model": "../up"}, 422, "dot"),
        ({"recipe": "soup"}, 422, "personal"),
        ({"kind": "optimise"}, 422, "video"),
        ({"kind": "optimise", "budget_s": 0}, 422, "budget_s"),
    ],
)
def test_a_hopeless_job_is_refused_at_once(http, fields, status, cause):
    http.put("/v1/datasets/hopeless", content=zipped(noise_labels()))
    request = {"kind": "train", "dataset": "hopeless", "model": "m"} | fields
    answer = http.post("/v1/jobs", json=request)
    assert answer.status_code == status and cause in answer.json()["message"]


def test_the_queue_is_bounded(tmp_path, clip, monkeypatch):
    monkeypatch.setattr(client, "MAX_QUEUED", 2)
    jobs = client.Jobs(DataFolder(tmp_path))
    (tmp_path / "video").write_bytes(clip.read_bytes())
    jobs.folder.datasets.set_video("ann", tmp_path / "video")
    request = TrackRequest(kind="track", dataset="ann")
    first, _ = jobs.submit(request), jobs.submit(request)
    with pytest.raises(BusyError):
        jobs.submit(request)
    jobs.cancel(first.id)
    jobs.submit(request)
    assert jobs.counts() == {"queued": 2, "running": 0}
    jobs.close()


def test_a_database_that_is_down_is_named_without_its_password(tmp_path):
    url = f"postgresql://facewire:hush@127.0.0.1:{free_port()}/facewire"
    with serving(tmp_path / "data", database_url=url, job_worker=False) as server:
        answer = httpx.get(
            f"{server.url}/v1/jobs", headers=server.headers, trust_env=False, timeout=60
        )
    assert answer.status_code == 503 and "job database" in answer.json()["message"]
    assert "hush" not in answer.text + server.log.read_text()


def test_train_confirms_frames_only_if_it_is_accepted(http, clip):
    url = "/v1/datasets/eager"
    http.put(f"{url}/video", content=clip.read_bytes())
    run_job(http, kind="suggest", dataset="eager", count=4)
    before = http.get(url).json()
    request = {"kind": "optimise", "dataset": "eager", "model": "eager", "confirm": True}
    for wrong, status in ({"model": "generic"}, 422), ({"replaces": "0123"}, 412):
        assert http.post("/v1/jobs", json=request | wrong).status_code == status
    assert http.get(url).json() == before
    job = start_job(http, **request, replaces=None)
    assert http.post("/v1/jobs", json=request | {"replaces": None}).status_code == 409
    assert http.post(f"{job}/cancel").json()["dataset_id"] == before["id"]
    assert all(frame["confirmed"] for frame in http.get(url).json()["frames"])


def test_too_many_suggestions_are_refused_at_once(http, clip):
    http.put("/v1/datasets/crowded", content=zipped(noise_labels()))
    http.put("/v1/datasets/crowded/video", content=clip.read_bytes())
    answer = http.post("/v1/jobs", json={"kind": "suggest", "dataset": "crowded", "count": 999})
    assert answer.status_code == 413 and "1,000" in answer.json()["message"]
