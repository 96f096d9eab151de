"""Seeded work on every core. Processes are forked, so that they share the material uncopied."""

import multiprocessing
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from numpy.random import Generator
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Made = TypeVar("Made")
_BATCH = 64
_inherited: list[Callable[[int], list[Any]]] = []  # the work, which a closure could not be sent as


def seeded_map(
    rng: Generator, make: Callable[[Generator, Item], Made], items: Sequence[Item]
) -> list[Made]:
    """Each batch has its own generator, so the result does not depend on the number of cores."""
    generators = rng.spawn(-(-len(items) // _BATCH))

    def batch(number: int) -> list[Made]:
        return [
            make(generators[number], item)
            for item in items[number * _BATCH : (number + 1) * _BATCH]
        ]

    _inherited[:] = [batch]
    with threadpool_limits(1):
        made = batch(0)  # here, so that the workers inherit its compiled kernels
        with multiprocessing.get_context("fork").Pool() as pool:
            for part in pool.imap(_run, range(1, len(generators))):
                made += part
    _inherited.clear()
    return made


def _run(number: int) -> list[Any]:
    return _inherited[0](number)
