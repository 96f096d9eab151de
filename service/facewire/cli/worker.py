"""`facewire worker`."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from facewire.jobs.process import exit_with_supervisor


def worker(
    data: Annotated[Path | None, Option(help="The server's data folder.")] = None,
    nice: Annotated[
        int, Option(min=0, max=19, envvar="FACEWIRE_NICE", help="How far to lower its priority.")
    ] = 15,
    tethered: Annotated[bool, Option(hidden=True)] = False,
) -> None:
    """Run one more job worker; FACEWIRE_DATABASE_URL must be the same as the server's."""
    _lower_priority(nice)  # before the imports: threads that they start would keep the old priority
    # Trainings each limit this and then put it back, which would unsettle one running beside them.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: os._exit(0))  # the next worker takes over its jobs
    if tethered:
        exit_with_supervisor()

    from facewire.api.settings import read_settings
    from facewire.jobs.client import Jobs
    from facewire.jobs.worker import work
    from facewire.logs import log_as_json
    from facewire.store.folder import DataFolder

    settings = read_settings(data=data)
    log_as_json(settings.log_level)
    work(Jobs(DataFolder(settings.data), settings.database_url))


def _lower_priority(nice: int) -> None:
    if sys.platform != "win32":
        os.nice(nice)
    elif nice:
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
