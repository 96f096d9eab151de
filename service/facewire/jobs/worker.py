"""A worker process: it runs jobs, and hands those of dead workers back to the queues.

It has no orderly way to stop, because it must be safe to kill at any moment anyway.
"""

import logging
import time
from typing import NoReturn

from dbos import DBOS, DBOSPortableJSONSerializer

from facewire.jobs.client import UNFINISHED, VERSION, Jobs
from facewire.jobs.requests import QUEUES
from facewire.jobs.workflows import Workflows

_POLL_S = 0.5
_SWEEP_EVERY_S = 2
_EXPIRE_EVERY_S = 60

log = logging.getLogger(__name__)


def work(jobs: Jobs) -> NoReturn:
    disk = jobs.folder.disk
    jobs.folder.datasets.sweep()
    jobs.folder.models.sweep()
    # The lock on this folder is the worker's sign of life; the system drops it when it dies.
    with disk.scratch() as home:
        workflows = _launch(jobs, worker_id=home.name)
        log.info("worker started")
        suspects: set[str] = set()
        expire_at_s = 0.0
        while True:
            jobs.database.check_adopted()  # a server may have taken the folder to another
            try:
                disk.keep_reserve()
                disk.sweep()
                _fail_other_versions(jobs)
                _recover_from_dead_workers(jobs)
                suspects = _recover_dropped(jobs, workflows, suspects)
                jobs.sweep()
                if time.monotonic() >= expire_at_s:
                    expire_at_s = time.monotonic() + _EXPIRE_EVERY_S
                    jobs.remove_expired()
            except Exception as error:  # such as a database that is down; it may come back
                log.warning("could not look after the jobs: %s", error)
            time.sleep(_SWEEP_EVERY_S)


def _launch(jobs: Jobs, worker_id: str) -> Workflows:
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # or it logs in its own format
    with jobs.database.connected():  # makes the tables, or says in one line why it cannot
        DBOS(
            config={
                "name": "facewire",
                "system_database_url": jobs.database.url,
                "application_version": VERSION,
                "executor_id": worker_id,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )
        workflows = Workflows(jobs)
        DBOS.launch()
        for name, at_once in QUEUES.items():
            DBOS.register_queue(name, worker_concurrency=at_once, polling_interval_sec=_POLL_S)
    return workflows


def _fail_other_versions(jobs: Jobs) -> None:
    """Or they would wait for ever. One that a live worker is running is left to it."""
    disk = jobs.folder.disk
    with jobs.database.connected() as database:
        for row in database.list_workflows(name="job", status=UNFINISHED):
            is_running = row.status == "PENDING" and disk.is_in_use(str(row.executor_id))
            if row.app_version != VERSION and not is_running:
                cause = (
                    f"another release of facewire started it (job version {row.app_version}, "
                    f"not {VERSION}); start it again"
                )
                database.update_workflow_attributes(row.workflow_id, {"error": cause}, merge=True)
                database.cancel_workflow(row.workflow_id, cancel_children=True)


def _recover_from_dead_workers(jobs: Jobs) -> None:
    with jobs.database.connected() as database:
        workers = {str(row.executor_id) for row in database.list_workflows(status="PENDING")}
        if dead := [worker for worker in workers if not jobs.folder.disk.is_in_use(worker)]:
            log.warning("taking back the jobs of dead workers", extra={"workers": dead})
            DBOS.recover_workflows(dead)


def _recover_dropped(jobs: Jobs, workflows: Workflows, suspects: set[str]) -> set[str]:
    """DBOS drops a workflow whose end it cannot record, and leaves it marked as running.

    One that is just starting or ending looks the same, so it must be a suspect twice in a row.
    """
    with jobs.database.connected() as database:
        rows = database.list_workflows(status="PENDING", executor_id=DBOS.executor_id)
        idle = {row.workflow_id: row for row in rows if row.workflow_id not in workflows.running}
        for workflow_id in suspects & set(idle):
            database.resume_workflow(workflow_id, queue_name=idle[workflow_id].queue_name)
    return set(idle) - suspects
