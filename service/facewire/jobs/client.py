"""Start, watch and cancel jobs. Any number of processes may do so; none of them runs one."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any
from urllib.parse import quote
from uuid import uuid4

from facewire.errors import BusyError, InputError, NotFoundError, UnavailableError
from facewire.jobs.requests import Job, Optimise, Request, State, Track, Train
from facewire.store.disk import flush
from facewire.store.folder import DataFolder

if TYPE_CHECKING:
    from dbos import DBOSClient, WorkflowStatus

MAX_QUEUED = 100
MAX_LISTED = 200
# DBOS gives unfinished jobs only to workers of their version. Raise it when a workflow's steps
# change in number, order or meaning.
VERSION = "1"

_STATES: dict[str, State] = {
    "ENQUEUED": "queued",
    "PENDING": "running",
    "SUCCESS": "done",
    "CANCELLED": "cancelled",
}


class Jobs:
    def __init__(self, folder: DataFolder, database_url: str | None = None) -> None:
        if database_url and not database_url.startswith(("postgresql://", "postgres://")):
            raise InputError("expected a database URL like postgresql://user:password@host/name")
        self.folder = folder
        self.database_url = database_url or f"sqlite:///{quote(str(folder.disk.path))}/jobs.sqlite"
        self.inputs, self.results = folder.disk.folder("inputs"), folder.disk.folder("results")
        self._client: DBOSClient | None = None
        self._connecting = Lock()

    def submit(self, request: Request) -> Job:
        self._check(request)
        job_id = uuid4().hex
        with self.database() as database, self.folder.disk.lock("jobs"):
            if self.counts()["queued"] >= MAX_QUEUED:
                raise BusyError(f"{MAX_QUEUED} jobs are already waiting; try again later")
            (self.inputs / job_id).mkdir()
            self.folder.datasets.snapshot(request.dataset, self.inputs / job_id)
            flush(self.inputs)
            database.enqueue(
                {
                    "workflow_id": job_id,
                    "workflow_name": "job",
                    "class_name": "Workflows",
                    "instance_name": "worker",
                    "queue_name": request.queue,
                    "app_version": VERSION,
                },
                request.model_dump(),
            )
        return self.get(job_id)

    def _check(self, request: Request) -> None:
        """Refuse now what is sure to fail later."""
        manifest = self.folder.datasets.read(request.dataset).manifest
        if not isinstance(request, Train) and manifest.video is None:
            raise InputError(f"{request.kind} needs the dataset's video; upload one first")
        if isinstance(request, Track):
            self.folder.models.describe(request.model)
        if isinstance(request, Train | Optimise):
            self.folder.models.own_path(request.model)
            on_video = [frame.video_frame is not None for frame in manifest.labelled]
            if isinstance(request, Optimise) and not any(on_video):
                raise InputError("optimise needs frames of the video, named like frame00042.png")

    def get(self, job_id: str) -> Job:
        if re.fullmatch("[0-9a-f]{32}", job_id):
            for job in self._find(workflow_ids=[job_id]):
                return job
        raise NotFoundError(f"there is no job {job_id[:99]!r}")

    def newest(self) -> list[Job]:
        return self._find(sort_desc=True, limit=MAX_LISTED)

    def unfinished(self) -> list[Job]:
        return self._find(status=["ENQUEUED", "PENDING"])

    def counts(self) -> dict[str, int]:
        states = [job.state for job in self.unfinished()]
        return {state: states.count(state) for state in ("queued", "running")}

    def result(self, job_id: str, suffix: str) -> Path:
        job = self.get(job_id)
        file = self.results / job.id / f"results.{suffix}"
        if job.state not in ("done", "failed") or not file.exists():
            raise NotFoundError(f"this {job.kind} job ({job.state}) has no results")
        return file

    def cancel(self, job_id: str) -> Job:
        if self.get(job_id).state in ("queued", "running"):
            with self.database() as database:
                database.cancel_workflow(job_id, cancel_children=True)
        return self.get(job_id)

    def delete(self, job_id: str) -> None:
        """Cancel a job that has not ended; remove one that has."""
        if self.get(job_id).state in ("queued", "running"):
            self.cancel(job_id)
        else:
            self.folder.disk.remove(self.results / job_id)
            with self.database() as database:
                database.delete_workflow(job_id, delete_children=True)

    def delete_dataset(self, name: str) -> None:
        """Its jobs hold copies of its pictures, so they go too."""
        with self.folder.disk.lock("jobs"):
            jobs = [job for job in self.unfinished() if job.dataset == name]
            self.folder.datasets.delete(name)
            for job in jobs:
                self.cancel(job.id)
        self.sweep()

    def sweep(self) -> None:
        """Remove the inputs of jobs that have ended."""
        if any(self.inputs.iterdir()):
            with self.folder.disk.lock("jobs"):
                needed = {self.inputs / job.id for job in self.unfinished()}
                for folder in set(self.inputs.iterdir()) - needed:
                    self.folder.disk.remove(folder)

    def close(self) -> None:
        if self._client:
            self._client.destroy()

    def _find(self, **filters: Any) -> list[Job]:
        with self.database() as database:
            return [_describe(row) for row in database.list_workflows(name="job", **filters)]

    @contextmanager
    def database(self) -> Iterator["DBOSClient"]:
        # DBOS takes over a second to import, and streaming should not wait for that.
        from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
        from sqlalchemy.exc import OperationalError

        try:
            with self._connecting:
                if self._client is None:
                    logging.getLogger("dbos").setLevel(logging.WARNING)
                    DBOS.migrate(self.database_url)
                    self._client = DBOSClient(
                        system_database_url=self.database_url,
                        serializer=DBOSPortableJSONSerializer(),
                        retry_connection_errors=False,
                    )
            yield self._client
        except OperationalError as error:
            cause = str(error.orig).partition("\n")[0]
            raise UnavailableError(f"the job database is out of order: {cause}") from None


def _describe(row: "WorkflowStatus") -> Job:
    state = _STATES.get(row.status, "failed")
    fields = {"id": row.workflow_id, "created_at": row.created_at, "state": state}
    fields |= (row.input["args"][0] if row.input else {}) | (row.attributes or {})
    if state == "done":
        fields |= {"progress": 1, "step": None, "report": row.output}
    elif state == "failed":
        fields["error"] = str(row.error or "its worker died every time that it was tried")
    return Job.model_validate(fields)
