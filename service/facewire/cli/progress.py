"""What the commands show while they work; all of it goes to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console
from rich.markup import escape

from facewire.signals import undone_on_signal
from facewire.types import Progress


def tell(note: str) -> None:
    print(note, file=sys.stderr, flush=True)


@contextmanager
def progress_bar(shown: bool = True) -> Iterator[Progress]:
    """A bar on a terminal, and nothing in a pipe or a log."""
    console = Console(stderr=True)
    bar = rich.progress.Progress(
        console=console,
        transient=True,
        disable=not (shown and console.is_terminal),
        refresh_per_second=4,
    )
    with undone_on_signal(console.show_cursor), bar:
        task = bar.add_task("starting", total=1)
        yield lambda share, step: bar.update(task, completed=share, description=escape(step))
