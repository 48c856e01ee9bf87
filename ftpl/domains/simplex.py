"""The probability simplex."""

import numpy as np

from ftpl.decision import Decision
from ftpl.errors import InfeasibleError
from ftpl.inputs import Mask, Vector, whole_number
from ftpl.oracle import Oracle


class Simplex(Oracle):
    """Distributions over `n` choices. As an oracle it picks the cheapest, the first on a tie.

    >>> Simplex(3).solve([2, 1, 1]).x
    array([0., 1., 0.])
    """

    binary = signed = can_forbid = True
    max_size = 1

    def __init__(self, n: int) -> None:
        self.dim = whole_number(n, "n")

    def _solve(self, costs: Vector, available: Mask | None) -> Decision:
        if available is not None:
            if not available.any():
                raise InfeasibleError("no choice is available")
            costs[~available] = np.inf
        return Decision.of_ones(self.dim, np.array([costs.argmin()]))
