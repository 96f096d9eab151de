"""A worker process: it runs jobs, and hands those of dead workers back to the queues.

It has no orderly way to stop, because it must be safe to kill at any moment anyway.
"""

import logging
import time
from typing import NoReturn

from dbos import DBOS, DBOSPortableJSONSerializer

from facewire.errors import UnavailableError
from facewire.jobs.client import VERSION, Jobs
from facewire.jobs.requests import QUEUES
from facewire.jobs.workflows import Workflows

_POLL_S = 0.5
_SWEEP_EVERY_S = 2

log = logging.getLogger(__name__)


def work(jobs: Jobs) -> NoReturn:
    disk = jobs.folder.disk
    # The lock on this folder is the worker's sign of life; the system drops it when it dies.
    with disk.scratch() as home:
        _launch(jobs, worker_id=home.name)
        log.info("worker started")
        jobs.folder.datasets.sweep()
        while True:
            try:
                _recover(jobs)
                jobs.sweep()
            except UnavailableError as error:
                log.warning("%s", error)
            disk.sweep()
            time.sleep(_SWEEP_EVERY_S)


def _launch(jobs: Jobs, worker_id: str) -> None:
    with jobs.database():  # makes the tables, or says in one line why it cannot
        DBOS(
            config={
                "name": "facewire",
                "system_database_url": jobs.database_url,
                "application_version": VERSION,
                "executor_id": worker_id,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )
        Workflows(jobs)
        DBOS.launch()
        for name, at_once in QUEUES.items():
            DBOS.register_queue(name, worker_concurrency=at_once, polling_interval_sec=_POLL_S)


def _recover(jobs: Jobs) -> None:
    with jobs.database() as database:
        running = database.list_workflows(status="PENDING", load_input=False, load_output=False)
        workers = {str(workflow.executor_id) for workflow in running}
        if dead := [worker for worker in workers if not jobs.folder.disk.is_in_use(worker)]:
            log.warning("taking back the jobs of %d dead worker(s)", len(dead))
            DBOS.recover_workflows(dead)
