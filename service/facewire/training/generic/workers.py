"""Seeded work on every core. Processes are forked, so that they share the material uncopied."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Made = TypeVar("Made")
_BATCH = 64
_inherited: list[Callable[[int], list[Any]]] = []  # the work, which a closure could not be sent as


def seeded_map(
    rng: Generator, make: Callable[[Generator, Item], Made], items: Sequence[Item]
) -> list[Made]:
    return list(seeded_stream(rng, make, items))


def seeded_stream(
    rng: Generator, make: Callable[[Generator, Item], Made], items: Sequence[Item]
) -> Iterator[Made]:
    """Each batch has its own generator, so the result does not depend on the number of cores."""
    generators = rng.spawn(-(-len(items) // _BATCH))

    def batch(number: int) -> list[Made]:
        return [
            make(generators[number], item)
            for item in items[number * _BATCH : (number + 1) * _BATCH]
        ]

    _inherited[:] = [batch]
    with threadpool_limits(1):
        yield from batch(0)  # here, so that the workers inherit its compiled kernels
        with multiprocessing.get_context("fork").Pool() as pool:
            for part in pool.imap(_run, range(1, len(generators))):
                yield from part
    _inherited.clear()


def columns(rows: Iterable[Sequence[Any]], most: int) -> list[NDArray[Any]]:
    """An array for each place in a row, filled as the rows come, so that none is held twice."""
    arrays, count = list[NDArray[Any]](), 0
    for count, row in enumerate(rows, 1):
        if not arrays:
            kinds = [
                (it.shape, np.float32 if it.dtype.kind == "f" else it.dtype)
                for it in map(np.asarray, row)
            ]
            arrays = [np.empty((most, *shape), dtype) for shape, dtype in kinds]
        for array, value in zip(arrays, row, strict=True):
            array[count - 1] = value
    return [array[:count] for array in arrays]


def side_by_side(*works: Callable[[], Any]) -> list[Any]:
    """Each in a process. Small products of matrices gain less from two threads than from this."""
    _inherited[:] = [lambda number: [works[number]()]]
    context = multiprocessing.get_context("fork")
    with threadpool_limits(1), ProcessPoolExecutor(len(works), context) as pool:
        return [made for [made] in pool.map(_run, range(len(works)))]


def _run(number: int) -> list[Any]:
    return _inherited[0](number)
