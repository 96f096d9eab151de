"""The genetic search for a recipe's genes (Algorithm 3 of the paper)."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np
from numpy.random import Generator

from facewire.training import TunableRecipe
from facewire.training.genes import DEFAULTS, Gene, Genome
from facewire.training.search.budget import Budget, Evaluate

POPULATION = 8
_LEAST_GAIN = 0.002  # the paper's θ, as a share of the cost
_PATIENCE = 3  # generations without that gain
_FIRST_STEP, _STEP = 3.0, 1.6  # the most that one mutation multiplies or divides a size by
_SIZES = (0.1, 100.0)

Report = dict[str, Any]


def search(
    recipe: TunableRecipe,
    evaluate: Evaluate,
    budget: Budget,
    seed: int = 0,
    start: Genome | None = None,
    on_generation: Callable[[Report], None] = lambda _: None,
) -> Report:
    """`evaluate` spends the budget, and always runs the first candidate.

    The same answers and spending give the same calls, so it can be replayed.
    """
    rng, best = np.random.default_rng(seed), start or DEFAULTS[recipe]
    genomes = [best, *(mutate(rng, best, _FIRST_STEP) for _ in range(POPULATION - 1))]
    best_cost, stalled = 1.0, 0
    generations: list[Report] = []
    for number in count():
        costs, before, spent_s = evaluate(genomes), best_cost, budget.spent_s
        for genome, cost in zip(genomes, costs, strict=True):
            if cost is not None and cost < best_cost:
                best, best_cost = genome, cost
        generations.append(
            {"generation": number, "best_cost": best_cost, "costs": costs, "elapsed_s": spent_s}
        )
        on_generation(generations[-1])
        stalled = 0 if best_cost < before * (1 - _LEAST_GAIN) else stalled + 1
        if stalled == _PATIENCE or budget.is_spent:
            break
        genomes = [mutate(rng, best, _STEP) for _ in range(POPULATION)]
    ran = [cost for one in generations for cost in one["costs"] if cost is not None]
    return {
        "start_cost": ran[0],
        "best_cost": best_cost,
        "improved": best_cost < ran[0],
        "candidates_run": len(ran),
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
