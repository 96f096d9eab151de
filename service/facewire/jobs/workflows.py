"""Jobs as DBOS workflows: what has finished is recorded, and is not run again after a crash."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypedDict

from dbos import DBOS, DBOSConfiguredInstance, SetEnqueueOptions
from dbos import error as dbos_errors

from facewire.errors import InputError, UnavailableError
from facewire.jobs import tasks
from facewire.jobs.client import Jobs
from facewire.jobs.requests import (
    REQUEST,
    OptimiseRequest,
    Report,
    SuggestRequest,
    TrackRequest,
    TrainRequest,
    UploadRequest,
)
from facewire.jobs.tracking import track
from facewire.store.dataset import read_dataset
from facewire.training.genes import Genome
from facewire.training.search.budget import Budget
from facewire.training.search.genetic import search
from facewire.types import Progress

MAX_RESTARTS = 10  # so that a job which kills its worker ends
_REPORT_EVERY_S = 0.25
_SEARCH_SHARE = 0.9  # of the progress bar; training with the best genes has the rest

Fields = dict[str, Any]  # a request, as DBOS stores it


class Outcome(TypedDict):
    cost: float
    span_s: list[float]  # when it started and ended, since 1970


class JobError(Exception):
    """DBOS stores the message, which becomes the job's `error`."""


@DBOS.dbos_class()
class Workflows(DBOSConfiguredInstance):
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self.running: set[str] = set()  # the ids of workflows that have a thread here
        super().__init__("worker")

    @DBOS.workflow(name="job", max_recovery_attempts=MAX_RESTARTS)
    def job(self, fields: Fields) -> Report:
        with self._noted() as job_id:
            request = REQUEST.validate_python(fields)
            found = self._search(job_id, request) if isinstance(request, OptimiseRequest) else None
            return self._work(job_id, fields, found)

    @DBOS.step()
    def _work(self, job_id: str, fields: Fields, found: Report | None) -> Report:
        progress = self._progress(job_id, _SEARCH_SHARE if found else 0)
        with _in_plain_words():
            task = tasks.Task(self._jobs, job_id, progress)
            match request := REQUEST.validate_python(fields):
                case SuggestRequest():
                    return tasks.suggest(task, request)
                case TrackRequest() | UploadRequest():
                    return track(task, request)
                case TrainRequest() | OptimiseRequest():
                    return tasks.train(task, request, found)

    def _search(self, job_id: str, request: OptimiseRequest) -> Report:
        """After a crash this runs again from the top, on the outcomes that were recorded."""
        budget = Budget(request.budget_s)
        generations: list[Report] = []

        def tell(**fields: object) -> None:
            DBOS.update_workflow_attributes(job_id, fields, merge=True)

        def evaluate(genomes: list[Genome]) -> list[float | None]:
            with SetEnqueueOptions(priority=1):  # after jobs that only train
                handles = [
                    DBOS.enqueue_workflow(
                        TrainRequest.queue, self.candidate, job_id, request.model_dump(), genome
                    )
                    for genome in genomes
                ]
            costs: list[float | None] = []
            for number, handle in enumerate(handles, 1):
                step = f"generation {len(generations)}, candidate {number} of {len(handles)}"
                tell(progress=_SEARCH_SHARE * budget.share, step=step)
                if budget.is_spent:
                    DBOS.cancel_workflows([one.workflow_id for one in handles])
                try:
                    outcome = handle.get_result(polling_interval_sec=_REPORT_EVERY_S)
                except dbos_errors.DBOSAwaitedWorkflowCancelledError:
                    costs.append(None)
                else:
                    costs.append(outcome["cost"])
                    budget.spend(*outcome["span_s"])
            return costs

        def on_generation(generation: Report) -> None:
            generations.append(generation)
            tell(report={"generations": generations})

        return search(request.recipe, evaluate, budget, request.seed, on_generation=on_generation)

    @DBOS.workflow(name="candidate", max_recovery_attempts=MAX_RESTARTS)
    def candidate(self, job_id: str, fields: Fields, genome: Genome) -> Outcome:
        with self._noted():
            return self._try(job_id, fields, genome)

    @DBOS.step()
    def _try(self, job_id: str, fields: Fields, genome: Genome) -> Outcome:
        from facewire.training.search.cost import candidate_cost

        request, started_s = OptimiseRequest.model_validate(fields), time.time()
        with _in_plain_words():
            dataset = read_dataset(self._jobs.inputs / job_id)
            progress = self._progress(str(DBOS.workflow_id))
            cost = candidate_cost(
                dataset.labels(), dataset.video, request.recipe, genome, request.seed, progress
            )
        return {"cost": cost, "span_s": [started_s, time.time()]}

    @contextmanager
    def _noted(self) -> Iterator[str]:
        workflow_id = str(DBOS.workflow_id)
        self.running.add(workflow_id)
        try:
            yield workflow_id
        finally:
            self.running.discard(workflow_id)

    def _progress(self, workflow_id: str, start: float = 0) -> Progress:
        """Reports a few times a second, and raises once the workflow has been cancelled."""
        due_s = 0.0

        def progress(share: float, step: str) -> None:
            nonlocal due_s
            if share >= 1 or time.monotonic() >= due_s:
                due_s = time.monotonic() + _REPORT_EVERY_S
                # The work goes on while the database is down.
                with suppress(UnavailableError), self._jobs.database.connected() as database:
                    if not database.list_workflows(workflow_ids=[workflow_id], status="PENDING"):
                        raise JobError("cancelled")
                    fields = {"progress": start + (1 - start) * float(share), "step": step}
                    database.update_workflow_attributes(workflow_id, fields, merge=True)

        return progress


@contextmanager
def _in_plain_words() -> Iterator[None]:
    try:
        yield
    except (InputError, JobError):
        raise
    except OSError as error:
        raise JobError(error.strerror or str(error)) from error
    except Exception as error:
        raise JobError(f"an internal error: {error!r}") from error
