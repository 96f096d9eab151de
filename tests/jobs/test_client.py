"""What happens between a job's acceptance and its end, with the worker started by hand."""

import sqlite3
import time
from contextlib import closing, suppress

import pytest

from facewire.errors import InputError, NotFoundError
from facewire.jobs import client
from facewire.jobs.client import Jobs
from facewire.jobs.requests import TrackRequest, TrainRequest, UploadRequest
from facewire.store.folder import DataFolder
from harness.labelling import label_video
from harness.serving import free_port, wait_until
from harness.workers import working

TRACK = TrackRequest(kind="track", dataset="ann")


@pytest.fixture
def jobs(tmp_path, clip):
    with closing(Jobs(DataFolder(tmp_path / "data"))) as jobs:
        (tmp_path / "video").write_bytes(clip.read_bytes())
        jobs.folder.datasets.set_video("ann", tmp_path / "video")
        yield jobs


def test_a_job_is_cancelled_before_it_stores_or_not_at_all(jobs):
    early, late = jobs.submit(TRACK), jobs.submit(TRACK)
    assert jobs.cancel(early.id).state == "cancelled"
    with pytest.raises(InputError, match="cancelled"), jobs.storing(early.id):
        pytest.fail("a cancelled job was let in")
    with jobs.storing(late.id):
        pass
    assert not jobs.cancel(late.id).has_ended


def test_a_page_that_ends_with_an_expired_job_leads_to_the_next(jobs, clip, tmp_path):
    older = jobs.submit(TRACK)
    time.sleep(1)  # SQLite counts whole seconds
    (tmp_path / "upload").write_bytes(clip.read_bytes())
    brief = jobs.submit_upload(UploadRequest(keep_s=0.001), tmp_path / "upload")
    with suppress(NotFoundError):
        jobs.cancel(brief.id)
    wait_until(lambda: jobs.newest(1)[0].has_expired)
    assert jobs.newest(1, before=brief.id) == [older]


def test_jobs_replace_only_what_was_seen_and_none_waits_for_ever(
    jobs, http, clip, tmp_path, monkeypatch
):
    def train(model, seed=0):
        request = TrainRequest(kind="train", dataset="ann", model=model, recipe="linear", seed=seed)
        return jobs.submit(request).id

    label_video(http, "lent", clip, count=5)
    (tmp_path / "labels.zip").write_bytes(http.get("/v1/datasets/lent/export").content)
    jobs.folder.datasets.upload("ann", tmp_path / "labels.zip")
    models, uploaded = jobs.folder.models, jobs.folder.models.export("asm")
    ids = train("claimed"), train("twice"), train("twice", seed=1)
    models.upload("claimed", uploaded)
    with monkeypatch.context() as patch:
        patch.setattr(client, "VERSION", "0")
        stranded = jobs.submit(TRACK).id
    with working(jobs.folder.disk.path):
        wait_until(lambda: not jobs.unfinished())
    beaten, first, second = map(jobs.get, ids)
    assert (beaten.state, beaten.model_id) == ("failed", None) and "replaced" in beaten.error
    assert models.export("claimed") == uploaded
    models.upload("rescued", jobs.result(beaten.id, "results.fwm").read_bytes())
    assert first.state == second.state == "done"
    assert first.model_id != second.model_id == models.describe("twice")["id"]
    assert jobs.get(stranded).state == "failed" and "version 0" in jobs.get(stranded).error


def test_a_folder_knows_its_database(tmp_path, run_facewire):
    folder, url = DataFolder(tmp_path), f"postgresql://me:hush@127.0.0.1:{free_port()}/faces"
    Jobs(folder)
    with pytest.raises(InputError, match="FACEWIRE_DATABASE_URL"):
        Jobs(folder, url)
    Jobs(folder, url, may_move=True)
    Jobs(folder, url.replace("hush", "new"))
    (waiting := tmp_path / "inputs" / ("a" * 32)).mkdir()
    for command in ("worker",), ("serve", "--port", 0):
        run = run_facewire(*command, "--data", tmp_path)
        assert run.returncode != 0 and "/faces" in run.stderr and "hush" not in run.stderr
    (tmp_path / "database").unlink()  # as version 0.1 left it
    with pytest.raises(InputError, match="does not know"):
        Jobs(folder)
    assert waiting.exists()


def test_a_job_of_version_0_1_runs(jobs):
    """It has none of the attributes that are now set at acceptance."""
    job = jobs.submit(TRACK)
    (jobs.folder.disk.path / "database").unlink()
    with closing(sqlite3.connect(jobs.folder.disk.path / "jobs.sqlite")) as database, database:
        database.execute("UPDATE workflow_status SET attributes = NULL")
    with working(jobs.folder.disk.path):
        wait_until(lambda: not jobs.unfinished())
    assert jobs.get(job.id).report["frames"] == 120
