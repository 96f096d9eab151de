"""Seeded work on every core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from numpy.random import Generator

Item = TypeVar("Item")
Made = TypeVar("Made")
_BATCH = 64


def in_threads(
    rng: Generator, make: Callable[[Generator, Item], Made], items: Sequence[Item]
) -> list[Made]:
    """Each batch has its own generator, so the result does not depend on the number of cores."""

    def batch(own: Generator, first: int) -> list[Made]:
        return [make(own, item) for item in items[first : first + _BATCH]]

    firsts = range(0, len(items), _BATCH)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return [made for part in pool.map(batch, rng.spawn(len(firsts)), firsts) for made in part]
