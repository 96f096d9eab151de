"""How a command ends on Ctrl+C or SIGTERM: at once, quietly, and with the shell's usual status.

A KeyboardInterrupt would not do: imports, the compiler and C callbacks swallow it or disguise it.
"""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_undoings: list[Callable[[], object]] = []


def exit_on_signals() -> None:
    _handle(_exit)


@contextmanager
def undone_on_signal(undo: Callable[[], object]) -> Iterator[None]:
    """`undo` runs if a signal ends the process within the block, as no `finally` would."""
    _undoings.append(undo)
    try:
        yield
    finally:
        _undoings.remove(undo)


@contextmanager
def signal_put_off() -> Iterator[Callable[[], bool]]:
    """A signal only makes the given function true, and ends the process after the block."""
    caught: list[int] = []

    def catch(number: int, _: object) -> None:
        caught.append(number)

    _handle(catch)
    try:
        yield lambda: bool(caught)
    finally:
        exit_on_signals()
    if caught:
        _exit(caught[0])


def _handle(handler: Callable[[int, object], None]) -> None:
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as a shell leaves it for a background job
            signal.signal(number, handler)


def _exit(number: int, _: object = None) -> None:
    for undo in reversed(_undoings):
        with suppress(Exception):
            undo()
    os._exit(128 + number)
