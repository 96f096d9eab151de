"""A search's time. Only time in which a candidate runs counts: no wait or outage uses it up."""

import time
from collections.abc import Callable

from facewire.training.genes import Genome

Evaluate = Callable[[list[Genome]], list[float | None]]  # None for a candidate that did not run


class Budget:
    def __init__(self, limit_s: float) -> None:
        self.limit_s = limit_s
        self._spans_s: list[tuple[float, float]] = []

    def spend(self, start_s: float, end_s: float) -> None:
        self._spans_s.append((start_s, end_s))

    @property
    def spent_s(self) -> float:
        """Candidates that run side by side count once."""
        total_s = reached_s = 0.0
        for start_s, end_s in sorted(self._spans_s):
            total_s += max(0, end_s - max(start_s, reached_s))
            reached_s = max(reached_s, end_s)
        return total_s

    @property
    def share(self) -> float:
        return min(self.spent_s / self.limit_s, 1)

    @property
    def is_spent(self) -> bool:
        return self.spent_s >= self.limit_s

    def in_turn(
        self, cost: Callable[[Genome], float], clock: Callable[[], float] = time.monotonic
    ) -> Evaluate:
        """Runs candidates one after another, and starts none once the budget is spent."""

        def timed(genome: Genome) -> float:
            start_s, found = clock(), cost(genome)
            self.spend(start_s, clock())
            return found

        return lambda genomes: [None if self.is_spent else timed(genome) for genome in genomes]
