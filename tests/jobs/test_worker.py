import errno
import json
import os
import resource
import sqlite3
from contextlib import ExitStack, closing

import pytest
from websockets.sync.client import connect

from facewire.jobs.client import Jobs
from facewire.jobs.requests import TrackRequest
from facewire.store.folder import DataFolder
from harness.labelling import await_job, label_video, start_job
from harness.serving import serving, wait_until
from harness.workers import postgres, postgres_programs, working
from tests.videos import write_video

REFUSE_TO_RECORD = """CREATE TRIGGER refuse BEFORE UPDATE ON workflow_status
WHEN new.status = 'ERROR' BEGIN SELECT RAISE(ABORT, 'no room to record'); END"""


def test_no_worker_outlives_its_server_and_its_job_resumes(tmp_path, clip):
    with serving(tmp_path / "data") as server, server.client() as http:
        label_video(http, "ann", clip)
        url = start_job(http, kind="train", dataset="ann", model="ann")
        await_job(http, url, until=lambda job: job["step"])
        server.process.kill()
    disk = DataFolder(server.data).disk
    wait_until(lambda: disk.sweep() or not any(server.data.glob("scratch/*")), 30)
    with serving(server.data) as server, server.client() as http:
        assert await_job(http, url)["state"] == "done"
        assert http.get("/v1/models/ann").json()["recipe"] == "personal"


def test_a_failed_write_ends_the_job_even_if_recording_that_fails_at_first(tmp_path, portrait):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    jobs = Jobs(DataFolder(tmp_path / "data"))
    video = write_video(tmp_path / "long.mp4", [portrait[20:220, 130:330]] * 1000)
    jobs.folder.datasets.set_video("ann", video)
    job = jobs.submit(TrackRequest(kind="track", dataset="ann"))
    database = sqlite3.connect(tmp_path / "data" / "jobs.sqlite", timeout=60)
    database.execute(REFUSE_TO_RECORD)
    with closing(jobs), closing(database), working(tmp_path / "data", preexec_fn=limit_file_size):
        wait_until(lambda: "no room to record" in (tmp_path / "data-workers.log").read_text())
        database.execute("DROP TRIGGER refuse")
        wait_until(lambda: not jobs.unfinished())
        assert jobs.get(job.id).error == os.strerror(errno.EFBIG)
        assert not list(tmp_path.rglob("results.*"))


@pytest.mark.skipif(not (postgres_programs() or os.environ.get("CI")), reason="needs Postgres")
def test_two_servers_and_two_workers_share_a_search_that_survives_a_kill(tmp_path, clip):
    data = tmp_path / "data"
    with ExitStack() as stack:
        enter = stack.enter_context
        database_url = enter(postgres())
        workers = [enter(working(data, database_url)) for _ in range(2)]
        one, other = (
            enter(serving(data, database_url=database_url, job_worker=False)) for _ in range(2)
        )
        http, jobs = enter(one.client()), enter(closing(Jobs(DataFolder(data), database_url)))

        def candidates(status):
            with jobs.database.connected() as database:
                return database.list_workflows(name="candidate", status=status)

        dataset = label_video(http, "ann", clip)
        url = start_job(http, kind="optimise", dataset="ann", model="ann", budget_s=10)
        wait_until(lambda: len({row.executor_id for row in candidates("PENDING")}) == 2)
        wait_until(lambda: candidates("SUCCESS"))
        for worker in workers:  # whichever of them leads the search
            worker.kill()
            worker.wait()
        finished = {row.workflow_id: row.output for row in candidates("SUCCESS")}
        enter(working(data, database_url))
        report = await_job(enter(other.client()), url)["report"]

        rows = candidates("SUCCESS")
        assert finished.items() <= {row.workflow_id: row.output for row in rows}.items()
        assert len({str(row.input) for row in rows}) == len(rows)
        assert (
            report["best_cost"] == min(row.output["cost"] for row in rows) <= report["start_cost"]
        )
        assert report["generations"]
        with connect(
            f"{other.socket_url}?model=ann", proxy=None, additional_headers=other.headers
        ) as socket:
            assert json.loads(socket.recv())["points"] == dataset["points"]
            socket.send(http.get("/v1/datasets/ann/frames/0/picture").content)
            assert len(json.loads(socket.recv())["faces"][0]["points"]) == len(dataset["points"])
