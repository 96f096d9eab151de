"""Seeded work on every core."""

from collections.abc import Callable, Sequence

from numpy.random import Generator

from facewire.training.learners.per_point import Item, Made, in_threads

_BATCH = 64


def seeded_map(
    rng: Generator, make: Callable[[Generator, Item], Made], items: Sequence[Item]
) -> list[Made]:
    """Each batch has its own generator, so the result does not depend on the number of cores."""

    def batch(own: Generator, first: int) -> list[Made]:
        return [make(own, item) for item in items[first : first + _BATCH]]

    firsts = range(0, len(items), _BATCH)
    batches = zip(rng.spawn(len(firsts)), firsts, strict=True)
    parts = in_threads(lambda job: batch(*job), batches, lambda *_: None, "")
    return [made for part in parts for made in part]
