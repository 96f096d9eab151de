"""Start, watch and cancel jobs. Any number of processes may do so; none of them runs one."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from facewire.errors import BusyError, InputError, NotFoundError
from facewire.formats.media.video import read_frames
from facewire.jobs.admission import check_labels, check_suggestion, claim_model
from facewire.jobs.database import Database
from facewire.jobs.requests import (
    Job,
    JobRequest,
    State,
    SuggestRequest,
    TrackRequest,
    TrainRequest,
    UploadRequest,
)
from facewire.store.dataset import Dataset, first_id
from facewire.store.datasets import snapshot, stage_video
from facewire.store.expectation import ANYTHING, Expectation
from facewire.store.files import RANDOM_NAME, discard_drafts, flush, link, publish, remove
from facewire.store.folder import DataFolder

if TYPE_CHECKING:
    from dbos import WorkflowStatus

MAX_QUEUED = 100
MAX_LISTED = 200
UPLOADED_VIDEO = "video"
# DBOS gives unfinished jobs only to workers of their version, and ours fail those of any other.
# Raise it when a workflow's steps change in number, order or meaning.
VERSION = "1"
UNFINISHED = ["ENQUEUED", "PENDING"]

_STATES: dict[str, State] = {
    "ENQUEUED": "queued",
    "PENDING": "running",
    "SUCCESS": "done",
    "CANCELLED": "cancelled",
}


class Jobs:
    """`may_move` lets a server take an idle folder to the Postgres that it names."""

    def __init__(
        self, folder: DataFolder, database_url: str | None = None, may_move: bool = False
    ) -> None:
        self.folder, self.database = folder, Database(folder, database_url)
        self.inputs, self.results = folder.disk.folder("inputs"), folder.disk.folder("results")
        with folder.disk.lock("jobs"):
            self.database.adopt(_job_ids(self.inputs), may_move)

    def submit(self, request: JobRequest, upload: Path | None = None) -> Job:
        """With `upload`, a `suggest` job works on that video, and stores it only if it succeeds."""
        video, datasets = upload and stage_video(upload), self.folder.datasets
        expect = Expectation(request.dataset_etag)
        with self._new_job() as inputs, datasets.held(request.dataset, expect) as dataset:
            manifest = dataset.manifest
            manifest = manifest.confirming_all() if request.confirms else manifest
            seen = self._admit(request, Dataset(dataset.folder, manifest), video)
            inputs.mkdir()
            if video:
                link(video, inputs / video.name)
            snapshot(dataset.folder, manifest.with_video(video.name) if video else manifest, inputs)
            self._enqueue(inputs.name, request, {"dataset_id": manifest.id, "seen": [seen]})
            if manifest is not dataset.manifest:
                datasets.commit(request.dataset, manifest)
        return self.get(inputs.name)

    def submit_upload(self, request: UploadRequest, upload: Path) -> Job:
        """The video is kept only until the job ends."""
        self.folder.models.describe(request.model)
        next(read_frames(upload))
        flush(upload)  # the slow part, before the lock
        with self._new_job() as inputs:
            inputs.mkdir()
            publish(upload, inputs / UPLOADED_VIDEO)
            self._enqueue(inputs.name, request, {})
        return self.get(inputs.name)

    @contextmanager
    def _new_job(self) -> Iterator[Path]:
        """Where its inputs go, under its id."""
        with self.database.connected(), self.folder.disk.lock("jobs"):
            self.database.check_adopted()
            if self.counts()["queued"] >= MAX_QUEUED:
                raise BusyError(f"{MAX_QUEUED} jobs are already waiting; try again later")
            yield self.inputs / uuid4().hex

    def _enqueue(
        self, job_id: str, request: JobRequest | UploadRequest, attributes: dict[str, Any]
    ) -> None:
        flush(self.inputs)
        with self.database.connected() as database:
            database.enqueue(
                {
                    "workflow_id": job_id,
                    "workflow_name": "job",
                    "class_name": "Workflows",
                    "instance_name": "worker",
                    "queue_name": request.queue,
                    "app_version": VERSION,
                    "attributes": attributes,
                },
                request.model_dump(),
            )

    def _admit(self, request: JobRequest, dataset: Dataset, video: Path | None) -> str | None:
        """Returns what the job may replace: the dataset's video, or a model's id."""
        if not (isinstance(request, TrainRequest) or video or dataset.manifest.video):
            raise InputError(f"{request.kind} needs the dataset's video; upload one first")
        if isinstance(request, TrackRequest):
            self.folder.models.describe(request.model)
            return None
        if isinstance(request, SuggestRequest):
            check_suggestion(dataset.manifest, video or dataset.video, request.count)
            return dataset.manifest.video if video else dataset.video.name
        seen = claim_model(self.folder.models, request, self.unfinished())
        check_labels(dataset, request)
        return seen

    def get(self, job_id: str, even_expired: bool = False) -> Job:
        if RANDOM_NAME.fullmatch(job_id):
            for job in self._find(workflow_ids=[job_id]):
                if even_expired or not job.has_expired:
                    return job
        raise NotFoundError(f"there is no job {job_id[:99]!r}")

    def newest(self, limit: int = MAX_LISTED, before: str | None = None) -> list[Job]:
        """After the job with the id `before`. Those that have just expired are among them."""
        if before is None:
            return self._find(sort_desc=True, limit=limit)
        # SQLite counts whole seconds, so a time alone would skip the jobs that share one.
        made_at = self.get(before, even_expired=True).created_at
        slack = timedelta(microseconds=500)
        end_time = (made_at + slack).isoformat()
        ties = self._find(start_time=(made_at - slack).isoformat(), end_time=end_time)
        jobs = self._find(sort_desc=True, limit=len(ties) + limit, end_time=end_time)
        rest = dropwhile(lambda job: job.id != before, jobs)
        return list(islice(rest, 1, limit + 1))

    def unfinished(self) -> list[Job]:
        return self._find(status=UNFINISHED)

    def counts(self) -> dict[str, int]:
        states = [job.state for job in self.unfinished()]
        return {state: states.count(state) for state in ("queued", "running")}

    def result(self, job_id: str, name: str) -> Path:
        job = self.get(job_id)
        file = self.results / job.id / name
        if job.state not in ("done", "failed") or not file.exists():
            raise NotFoundError(f"this {job.kind} job ({job.state}) has no {name}")
        return file

    @contextmanager
    def storing(self, job_id: str, model_id: str | None = None) -> Iterator[Job]:
        """A job stores its work in this block. It is cancelled before the block, or not at all."""
        with self.folder.disk.lock("jobs"):
            if (job := self.get(job_id)).has_ended:
                raise InputError("cancelled")
            with self.database.connected() as database:
                facts = {"is_storing": True, "model_id": model_id}
                database.update_workflow_attributes(job_id, facts, merge=True)
            yield job

    def cancel(self, job_id: str) -> Job:
        with self.folder.disk.lock("jobs"):
            self._cancel(self.get(job_id))
        return self.get(job_id)

    def _cancel(self, job: Job) -> None:
        def cancel() -> None:
            with self.database.connected() as database:
                database.cancel_workflow(job.id, cancel_children=True)

        if not (job.has_ended or job.is_storing):
            self.folder.disk.deleting(cancel)

    def delete(self, job_id: str) -> None:
        """Cancel a job that has not ended; remove one that has."""

        def delete() -> None:
            if (job := self.get(job_id)).has_ended:
                self._remove(job_id)
            else:
                self._cancel(job)

        with self.folder.disk.lock("jobs"):
            self.folder.disk.deleting(delete)

    def remove_expired(self) -> None:
        for job in self._find():
            if job.has_expired:
                with self.folder.disk.lock("jobs"):
                    self.folder.disk.deleting(partial(self._remove, job.id))

    def _remove(self, job_id: str) -> None:
        remove(self.results / job_id)
        remove(self.inputs / job_id)
        with self.database.connected() as database:
            database.delete_workflow(job_id, delete_children=True)

    def delete_dataset(
        self, name: str, expect: Expectation = ANYTHING, force: bool = False
    ) -> None:
        """Its jobs' copies of its pictures go too, and so do the results made from it."""
        with self.folder.disk.lock("jobs"):
            ids = _job_ids(self.inputs) + _job_ids(self.results)
            jobs = self.folder.disk.deleting(lambda: self._find(workflow_ids=ids)) if ids else []
            self.folder.datasets.delete(name, expect, force)
            for job in (job for job in jobs if job.dataset == name):
                self._cancel(job)
                remove(self.results / job.id)
                remove(self.inputs / job.id)

    def sweep(self) -> None:
        """Remove the inputs of jobs that have ended, and what a crash left."""
        with self.folder.disk.lock("jobs"):
            self.database.check_adopted()
            discard_drafts(self.inputs)
            discard_drafts(self.results)
            if ids := set(_job_ids(self.inputs)):
                for job_id in ids - {job.id for job in self.unfinished()}:
                    remove(self.inputs / job_id)

    def close(self) -> None:
        self.database.close()

    def _find(self, **filters: Any) -> list[Job]:
        with self.database.connected() as database:
            return [_describe(row) for row in database.list_workflows(name="job", **filters)]


def _job_ids(folder: Path) -> list[str]:
    return [path.name for path in folder.iterdir() if RANDOM_NAME.fullmatch(path.name)]


def _describe(row: "WorkflowStatus") -> Job:
    request = row.input["args"][0] if row.input else {}
    fields = request | (row.attributes or {})
    if "dataset" in fields:
        fields.setdefault("dataset_id", first_id(fields["dataset"]))
    if "keep_s" in fields and row.status not in UNFINISHED:
        fields["expires_at"] = (row.completed_at or row.updated_at or 0) / 1000 + fields["keep_s"]
    state = "failed" if "error" in fields else _STATES.get(row.status, "failed")
    fields |= {"id": row.workflow_id, "created_at": row.created_at, "state": state}
    if state == "done":
        fields |= {"progress": 1, "step": None, "report": row.output}
    elif state == "failed":
        cause = str(row.error or "its worker died every time that it was tried")
        fields = {"error": cause} | fields | {"model_id": None}
    return Job.model_validate(fields)
