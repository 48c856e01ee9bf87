"""AdaHedge: exponential weights that set their own rate."""

import math

import numpy as np

from ftpl.compiled import kernel
from ftpl.inputs import Seed, Vector
from ftpl.learners.experts.base import ExpertLearner


class AdaHedge(ExpertLearner):
    """Hedge at the rate ln(n) / gaps, where the gaps add up what mixing has cost so far.

    It follows the leader while that does well, and works at any scale of losses. The expected
    regret is at most sqrt(ln(n) * sum(rho_t^2)) + 2 max(rho_t), where rho_t is the range of round
    t's losses. One huge round slows it for a long time.

    >>> learner = AdaHedge(2)
    >>> learner.preload([[1, 0]])
    >>> learner.probabilities.round(3)
    array([0.2, 0.8])
    """

    _saved = "_behind _gaps _squares _widest"

    def __init__(self, n: int, *, maximize: bool = False, seed: Seed = None) -> None:
        super().__init__(n, maximize=maximize, seed=seed)
        self._restart()

    def _restart(self) -> None:
        """Forget the losses, and trust every expert equally again."""
        n = self._p.size
        self._p, self._behind = np.full(n, 1.0 / n), np.zeros(n)
        self._gaps = self._squares = self._widest = 0.0

    def _weigh(self, losses: Vector) -> None:
        self._gaps, spread = _step(self._p, self._behind, self._gaps, losses)
        self._squares += spread * spread
        self._widest = max(self._widest, spread)

    def _bound(self) -> float:
        return adahedge_bound(self._p.size, self._squares, self._widest)


def adahedge_bound(n: int, squares: float, widest: float) -> float:
    """Return the bound for n experts, from the sum of squared ranges and the widest range."""
    return math.sqrt(math.log(n) * squares) + 2 * widest


@kernel
def _soften(p: Vector, behind: Vector, gaps: float) -> float:
    """Set p to softmax(-rate * behind), and return ln(sum) / rate. The least `behind` is 0."""
    temperature = gaps / math.log(p.size) if gaps else 0.0
    for i in range(p.size):
        p[i] = math.exp(-behind[i] / temperature) if temperature else behind[i] == 0.0
    total = p.sum()
    p /= total
    return math.log(total) * temperature


@kernel
def _step(p: Vector, behind: Vector, gaps: float, losses: Vector) -> tuple[float, float]:
    """Update p and each expert's distance behind the leader. Return the gaps and the range."""
    least = losses.min()
    spread = losses.max() - least
    if spread == 0.0:
        return gaps, 0.0
    expected = 0.0
    for i in range(p.size):
        expected += p[i] * (losses[i] - least)
    before = _soften(p, behind, gaps)
    for i in range(p.size):
        behind[i] += losses[i] - least
    lead = behind.min()
    behind -= lead
    mixed = lead + before - _soften(p, behind, gaps)
    gaps += max(0.0, expected - mixed)
    _soften(p, behind, gaps)
    return gaps, spread
