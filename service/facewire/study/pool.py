"""Tasks on several processes. One that crashes fails only its task, and none outlives us."""

import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from threading import Thread
from typing import Any

from facewire.signals import exit_on_signals, undone_on_signal
from facewire.types import Progress

Task = Callable[[Progress], str | None]  # it answers why it failed, or None

_LAST_WORDS_S = 1


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy locks that are held
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=[theirs], daemon=True)
        self.process.start()
        theirs.close()

    def stop(self) -> None:
        self.process.terminate()
        self.process.join(_LAST_WORDS_S)
        self.process.kill()


def run_tasks(
    tasks: Mapping[str, Task], at_once: int, on_share: Callable[[str, float], None]
) -> Iterator[tuple[str, str | None]]:
    """Each task's name and answer, as it ends."""
    waiting, workers = deque(tasks), list[_Worker]()
    busy: dict[Any, tuple[_Worker, str]] = {}

    def start(worker: _Worker | None) -> None:
        if waiting:
            if worker is None:
                workers.append(worker := _Worker())
            busy[worker.pipe] = worker, (name := waiting.popleft())
            with suppress(OSError):  # it has died, as reading will tell
                worker.pipe.send(tasks[name])

    def stop() -> None:
        for worker in workers:
            worker.stop()

    with undone_on_signal(stop):
        try:
            for _ in range(min(at_once, len(tasks))):
                start(None)
            while busy:
                for pipe in wait(list(busy), _LAST_WORDS_S):
                    worker, name = busy[pipe]
                    try:
                        message, successor = worker.pipe.recv(), worker
                    except (EOFError, OSError):
                        worker.process.join()
                        message = f"its process ended with status {worker.process.exitcode}"
                        successor = None
                    if isinstance(message, float):
                        on_share(name, message)
                    else:
                        del busy[pipe]
                        start(successor)
                        yield name, message
        finally:
            stop()


def _serve(pipe: Connection) -> None:
    exit_on_signals()
    Thread(target=_end_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(pipe.recv()(lambda share, _: pipe.send(float(share))))


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
