"""What the commands show while they work; all of it goes to standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress
from rich.console import Console

from facewire.types import Progress


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, and nothing in a pipe or a log."""
    console = Console(stderr=True)
    with rich.progress.Progress(
        console=console, transient=True, disable=not console.is_terminal, refresh_per_second=4
    ) as bar:
        task = bar.add_task("starting", total=1)
        yield lambda share, step: bar.update(task, completed=share, description=step)
