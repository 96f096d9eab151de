"""One study, run by the command and by a server's workers."""

import json
import shutil
import subprocess
from datetime import datetime

import cv2
import numpy as np
import pandas as pd
import psutil
import pytest

import facewire
from facewire.formats.media.video import read_frames
from facewire.jobs.client import Jobs
from facewire.store.folder import DataFolder
from facewire_client import Client
from harness.serving import FACEWIRE, wait_until
from tests.videos import write_video

ODD = "=1+1 <b>é,.mp4"


@pytest.fixture(scope="module")
def videos(tmp_path_factory, clip, portrait):
    """In `visits`, a man, then a woman, then nobody, and then the man again."""
    folder = tmp_path_factory.mktemp("videos")
    (folder / "day 1").mkdir()
    man = [cv2.resize(frame.image, (352, 288)) for frame in read_frames(clip, colour=True)]
    woman, nobody = portrait[:288, 40:392], np.zeros_like(man[0])
    write_video(folder / "day 1/visits.mp4", man[:30] + [woman] * 25 + [nobody] * 25 + man[30:60])
    write_video(folder / ODD, [woman] * 5)
    write_video(folder / "empty.mp4", [nobody] * 5)
    return folder


@pytest.fixture(scope="module")
def studied(tmp_path_factory, videos, run_facewire):
    run = run_facewire("study", videos, "--out", out := tmp_path_factory.mktemp("study"))
    assert run.returncode == 0 and "3 tracked" in run.stderr, run.stderr
    return out


def contents(folder):
    files = (it for it in folder.rglob("*") if it.is_file() and it.name not in (".lock", ".hashes"))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_the_tables_say_who_was_there_and_when(studied):
    frames = pd.read_csv(studied / "day 1/visits.mp4.csv")
    assert frames.frame.tolist() == list(range(1, 111))
    assert frames.person.fillna(0)[[15, 45, 70, 100]].tolist() == [1, 2, 0, 1]
    summary = pd.read_csv(studied / "summary.csv").set_index(["video", "person"])
    assert list(summary.index) == [(f"'{ODD}", 1), ("day 1/visits.mp4", 1), ("day 1/visits.mp4", 2)]
    hers, her_frames = summary.loc["day 1/visits.mp4", 2], frames[frames.person == 2]
    assert hers.in_view_s == pytest.approx(len(her_frames) / 25) and hers.smile_share > 0.7
    assert hers.AU12_mean == pytest.approx(her_frames.AU12_r.mean(), abs=0.006)  # two decimals
    absence = pd.read_csv(studied / "events.csv").query("event == 'absent' and person == 1")
    assert absence[["start_s", "end_s"]].values == pytest.approx(np.array([[1.2, 3.2]]), abs=0.3)
    details = json.loads((studied / "day 1/visits.mp4.json").read_bytes())
    assert details["version"] == facewire.__version__ and details["settings"]["max_faces"] == 4
    assert details["video"].items() >= {"codec": "h264", "width": 352, "fps": 25}.items()
    report = (studied / "report.html").read_text()
    assert "no face was found" in report and report.count("<img") == report.count("svg+xml") == 3
    assert "&lt;b&gt;é" in report and "http:" not in report


def test_a_killed_study_ends_as_an_unbroken_one(studied, videos, run_facewire, tmp_path):
    words = "study", videos, "--out", tmp_path, "--jobs", "1"
    with subprocess.Popen([*FACEWIRE, *words]) as study:
        wait_until((tmp_path / "day 1/visits.mp4.csv").exists)
        children = psutil.Process(study.pid).children()
        study.kill()
    wait_until(lambda: all(map(has_ended, children)))
    assert run_facewire(*words).returncode == 0 and contents(tmp_path) == contents(studied)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_only_what_changed_is_redone_and_bad_videos_stop_no_other(
    studied, videos, run_facewire, portrait, tmp_path
):
    videos = shutil.copytree(videos, tmp_path / "in")
    out = shutil.copytree(studied, tmp_path / "out")
    assert "0 tracked, 3 done before" in run_facewire("study", videos, "--out", out).stderr
    shutil.copy(videos / ODD, videos / "empty.mp4")
    shutil.copy(videos / ODD, videos / "taken.mp4")
    (out / "taken.mp4.json").write_text("my notes")
    (videos / ODD).write_text("no video")
    cut = write_video(videos / "cut.mkv", [portrait] * 20, "mjpeg", "yuvj420p")
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    run = run_facewire("study", videos, "--out", out, "--jobs", "1")
    assert run.returncode == 1 and "1 tracked, 1 done before" in run.stderr
    for words in (f"{ODD}: not a video", "cut.mkv: the video is damaged", "did not write"):
        assert words in run.stderr
    assert {it.name for it in out.glob("*.*.csv")} == {"empty.mp4.csv", "cut.mkv.partial.csv"}
    assert set(pd.read_csv(out / "summary.csv").video) == {"day 1/visits.mp4", "empty.mp4"}
    assert (out / "taken.mp4.json").read_text() == "my notes"
    assert (out / "report.html").read_text().count("<b>Failed:") == 3

    run = run_facewire("study", videos / "empty.mp4", "--out", out, "--pictures", "--overlays")
    assert "1 tracked" in run.stderr and "image/jpeg" in (out / "report.html").read_text()
    assert len(list(read_frames(out / "empty.mp4.overlay.mp4"))) == 5

    (out / "summary.csv").write_text("my own,table")
    assert "did not write" in run_facewire("study", videos, "--out", out).stderr


def test_a_server_gives_the_same_files(studied, videos, server, tmp_path):
    videos, out, told = shutil.copytree(videos, tmp_path / "in"), tmp_path / "out", []
    with Client(server.url, server.token) as client:
        assert client.study(videos, out, at_once=2) == {} and contents(out) == contents(studied)
        (videos / "bad.mp4").write_text("no video")
        failed = client.study(videos, out, on_video=lambda name, _: told.append(name))
        assert (
            list(failed) == told == ["bad.mp4"]
            and "Failed:</b> not a video" in (out / "report.html").read_text()
        )
        first = client.jobs(limit=2)
        assert first + client.jobs(limit=1, before=first[-1]) == client.jobs(limit=3)


def test_an_upload_is_tracked_listed_in_pages_and_expires(studied, videos, server, http):
    def tracked(**options):
        answer = http.post("/v1/jobs/track", params=options, content=(videos / ODD).read_bytes())
        return f"/v1/jobs/{answer.raise_for_status().json()['id']}"

    brief, kept = tracked(keep_s=0.001), tracked(name=ODD)
    job = wait_until(lambda: (it := http.get(kept).json())["expires_at"] and it)
    life = datetime.fromisoformat(job["expires_at"]) - datetime.fromisoformat(job["created_at"])
    assert (job["state"], job["dataset"], job["report"]["people"], life.days) == (
        "done",
        None,
        1,
        7,
    )
    assert http.get(f"{kept}/summary.csv").text in (studied / "summary.csv").read_text()
    wait_until(lambda: not (server.data / "inputs" / job["id"]).exists())

    page = http.get("/v1/jobs?limit=1")
    rest = http.get(page.url.join(page.links["next"]["url"]))
    assert page.json() == [job] and job not in rest.json()

    wait_until(lambda: http.get(brief).status_code == 404)
    jobs = Jobs(DataFolder(server.data))
    jobs.remove_expired()
    assert not (jobs.results / brief.rpartition("/")[2]).exists() and jobs.result(
        job["id"], "results.csv"
    )
    jobs.close()
    for query, status in (("", 422), ("?max_faces=0", 422), ("?model=none", 404)):
        assert http.post(f"/v1/jobs/track{query}", content=b"no video").status_code == status
    assert http.post("/v1/studies", content=b'[{"name": "a", "details": {}}]').status_code == 422
