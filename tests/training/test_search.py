import json

import numpy as np
import pytest

from facewire.training.genes import DEFAULTS
from facewire.training.search.budget import Budget
from facewire.training.search.genetic import POPULATION, search


def bowl(genome):
    """Least at a support of 20, an offset of 2, no shape features, and any noise."""
    gene = genome[0]
    squares = np.log(gene["support"] / 20) ** 2 + np.log(gene["offset"] / 2) ** 2
    return float(1 - np.exp(-0.1 - squares - 0.1 * gene["shape"]))


def run(cost=bowl, budget=np.inf, **options):
    """Each candidate takes a second."""
    tried, budget = [], Budget(budget)
    evaluate = budget.in_turn(lambda genome: tried.append(genome) or cost(genome), tried.__len__)
    report = search("personal", evaluate, budget, **options)
    return report, tried


@pytest.mark.parametrize("seed", range(3))
def test_it_converges_on_the_best_genes(seed):
    told = []
    report, tried = run(seed=seed, on_generation=told.append)
    assert report["converged"] and report["best_cost"] < 0.12
    assert report["best_cost"] == min(map(bowl, tried)) == bowl(report["best_genome"])
    assert told == report["generations"] and {len(it["costs"]) for it in told} == {POPULATION}
    assert json.loads(json.dumps(report)) == report == run(seed=seed)[0]


def test_it_never_returns_worse_than_its_start():
    start = [{"support": 20.0, "offset": 2.0, "noise": 1.0, "shape": False}]
    report, _ = run(start=start)
    assert report["best_genome"] == start and report["best_cost"] == report["start_cost"]
    assert not report["improved"] and run()[0]["improved"]
    assert run(lambda _: 1.0)[0]["best_genome"] == DEFAULTS["personal"]


def test_it_stops_at_its_budget_with_the_best_so_far():
    report, tried = run(budget=11)
    assert len(tried) == report["candidates_run"] == 11 and not report["converged"]
    assert report["generations"][-1]["costs"][3:] == [None] * 5
    assert report["best_cost"] == min(map(bowl, tried))


def test_time_counts_only_while_a_candidate_runs():
    budget = Budget(14)
    for span_s in (100, 104), (102, 103), (103, 106), (500, 501):
        budget.spend(*span_s)
    assert (budget.spent_s, budget.share) == (7, 0.5)
