"""Reporting how far a long piece of work has come."""

from facewire.types import Progress


def part(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one stretch of the work."""
    return lambda share, step: progress(start + share * (end - start), step)


def quietly(share: float, step: str) -> None:
    """The progress of those who do not watch it."""
