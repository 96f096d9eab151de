"""The worker that a server keeps beside it."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

_RESTART_AFTER_S = 2

log = logging.getLogger(__name__)


@contextmanager
def supervised_worker(data: Path, database_url: str | None = None) -> Iterator[None]:
    """Keep one worker running. It ends when its input closes, as that does if we are killed."""
    command = [sys.executable, "-Pm", "facewire", "worker", "--data", str(data), "--tethered"]
    variables = os.environ | {"FACEWIRE_DATABASE_URL": database_url or ""}  # it may hold a password
    tether, our_end = os.pipe()
    stopping = Event()

    def supervise() -> None:
        while True:
            status = subprocess.call(command, stdin=tether, env=variables)
            if stopping.wait(_RESTART_AFTER_S):
                return
            log.warning("the job worker ended with status %d; starting another", status)

    supervisor = Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        os.close(our_end)
        supervisor.join()
        os.close(tether)


def exit_with_supervisor() -> None:
    # On Windows, loading a library can wait for a read of standard input to end.
    tether = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open() as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())

    def watch() -> None:
        os.read(tether, 1)
        os._exit(0)

    Thread(target=watch, daemon=True).start()
