"""The genetic search for a recipe's genes (Algorithm 3 of the paper)."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from numpy.random import Generator

from facewire.training import TunableRecipe
from facewire.training.genes import DEFAULTS, Gene, Genome

POPULATION = 8
_LEAST_GAIN = 0.002  # the paper's θ, as a share of the cost
_PATIENCE = 3  # generations without that gain
_FIRST_STEP, _STEP = 3.0, 1.6  # the most that one mutation multiplies or divides a size by
_SIZES = (0.1, 100.0)

Report = dict[str, Any]


def search(
    recipe: TunableRecipe,
    evaluate: Callable[[list[Genome]], list[float | None]],
    budget_s: float,
    elapsed_s: Callable[[], float],
    seed: int = 0,
    start: Genome | None = None,
    on_generation: Callable[[Report], None] = lambda _: None,
) -> Report:
    """`evaluate` answers None for a candidate that it had no time for, but never for the first.

    The same answers from `evaluate` and `elapsed_s` give the same calls, so it can be replayed.
    """
    rng, best = np.random.default_rng(seed), start or DEFAULTS[recipe]
    genomes = [best, *(mutate(rng, best, _FIRST_STEP) for _ in range(POPULATION - 1))]
    best_cost, stalled = 1.0, 0
    generations: list[Report] = []
    for number in count():
        costs, before, spent_s = evaluate(genomes), best_cost, elapsed_s()
        for genome, cost in zip(genomes, costs, strict=True):
            if cost is not None and cost < best_cost:
                best, best_cost = genome, cost
        generations.append(
            {"generation": number, "best_cost": best_cost, "costs": costs, "elapsed_s": spent_s}
        )
        on_generation(generations[-1])
        stalled = 0 if best_cost < before * (1 - _LEAST_GAIN) else stalled + 1
        if stalled == _PATIENCE or spent_s >= budget_s:
            break
        genomes = [mutate(rng, best, _STEP) for _ in range(POPULATION)]
    return {
        "start_cost": generations[0]["costs"][0],
        "best_cost": best_cost,
        "best_genome": best,
        "converged": stalled == _PATIENCE,
        "generations": generations,
    }


def mutate(rng: Generator, genome: Genome, step: float) -> Genome:
    """Eq. 15, with the uniform noise on the logarithm of each size, so that it suits any size."""

    def moved(size: float) -> float:
        return round(float(np.clip(size * step ** rng.uniform(-1, 1), *_SIZES)), 3)

    return [
        Gene(
            support=moved(gene["support"]),
            offset=moved(gene["offset"]),
            noise=moved(gene["noise"]),
            shape=gene["shape"] != (rng.random() < 0.5),
        )
        for gene in genome
    ]
