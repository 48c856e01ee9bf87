"""The base of learners that keep a distribution over experts."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ftpl.compiled import kernel
from ftpl.decision import Decision
from ftpl.domains.simplex import Simplex
from ftpl.errors import InfeasibleError
from ftpl.inputs import Seed, Vector
from ftpl.learners.full import FullLearner
from ftpl.learners.ledger import Turn
from ftpl.noise import uniform


class ExpertLearner(FullLearner):
    """Samples one of n experts from `probabilities`, which `_weigh` updates in place."""

    _saved = "_p"

    def __init__(self, n: int, *, maximize: bool = False, seed: Seed = None) -> None:
        super().__init__(Simplex(n), maximize=maximize, seed=seed)
        self._memory.adapts_widths = False
        self._p = np.full(n, 1.0 / n)

    @property
    def probabilities(self) -> Vector:
        """The distribution from which the next decision is drawn."""
        return self._p.copy()

    @abstractmethod
    def _weigh(self, losses: Vector) -> None:
        """Update the distribution from one round of valid losses."""

    def _decide(self, turn: Turn) -> Decision:
        p = self._p
        if turn.available is not None:
            if not turn.available.any():
                raise InfeasibleError("no expert is available")
            p = p * turn.available if p[turn.available].any() else 1.0 * turn.available
        return Decision.of_ones(p.size, np.array([sample(p, turn.key)]))

    def _learn(self, turn: Turn) -> None:
        self._weigh(self._memory.costs)

    def _absorb(self) -> None:
        self._weigh(self._memory.costs)

    def _settings(self) -> dict[str, Any]:
        return {"n": self.oracle.dim, "maximize": self.maximize}

    @classmethod
    def _rebuild(cls, oracle: Any, settings: Mapping[str, Any]) -> Self:
        return cls(**settings)


@kernel
def sample(weights: Vector, key: int) -> int:
    """Draw an index in proportion to `weights`, which are not all zero."""
    left = uniform(key, -1) * weights.sum()
    chosen = 0
    for i in range(weights.size):
        if weights[i] > 0.0:
            chosen = i
            left -= weights[i]
            if left < 0.0:
                break
    return chosen
