"""Plain and discounted sums of cost vectors."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ftpl.inputs import Vector
from ftpl.memory.floor import ROUNDING, Floor
from ftpl.memory.passes import accumulate, accumulate_guided
from ftpl.state import Stateful

# One coordinate under its floor lowers the ratio for all, so a jumpy sum takes its floor from each
# coordinate's lows. From this discount up, a sum is smooth enough to be its own floor.
_SMOOTH = 0.95
_UNTRACKED = np.empty(0, dtype=np.float32)


class Sum(Stateful):
    """The sum C ← discount * C + c. With a discount of 0 it holds any one vector.

    Attributes:
        values: C.
        weight: the same sum of ones, so that `values / weight` is a mean.
        blank: every entry is zero, so that all decisions tie.
        floor, ratio: `values >= ratio * floor.values`. The floor is None until a solver state
            sets `wants_floor`, and appears with the next costs.
    """

    _saved = "values weight blank"

    def __init__(self, dim: int, discount: float = 1.0, nominal: Vector | None = None) -> None:
        """`nominal` costs are a first guess at the lows, which take many rounds to observe."""
        self._nominal = nominal
        self.values = np.zeros(dim)
        self.discount = discount
        self.weight = 0.0
        self.blank = True
        self.floor: Floor | None = None
        self.ratio = 0.0
        self.wants_floor = False
        self._lows = _UNTRACKED

    @classmethod
    def of(cls, costs: Vector, weight: float = 1.0) -> Self:
        """Wrap `costs`, without a copy, as the base of a query."""
        fixed = cls(0, 0.0)
        fixed.values, fixed.weight, fixed.blank = costs, weight, not costs.any()
        return fixed

    def add(self, costs: Vector) -> None:
        """Take in one round of valid costs."""
        self.weight = self.discount * self.weight + 1.0
        if self.floor is None:
            self.blank = accumulate(self.values, self.discount, costs)
        else:
            self.blank, self.ratio = accumulate_guided(
                self.values,
                self.discount,
                costs,
                self.floor.inverse,
                self._lows,
                1.0 / self.weight,
            )
        if self.wants_floor:
            self.renew_floor()

    def hold(self, costs: Vector, blank: bool) -> None:
        """Like `add` with a discount of 0, but quicker where no solver needs a floor."""
        if self.wants_floor:
            self.add(costs)
        else:
            self.values[:] = costs
            self.weight, self.blank = 1.0, blank

    def renew_floor(self) -> None:
        """Take a new floor if there is none, or if the present one has worn out."""
        if self.floor is not None and not self.floor.worn_out:
            return
        means = self.values / self.weight
        if self.discount < _SMOOTH and self.floor is None:
            guess = means if self._nominal is None else np.minimum(means, self._nominal)
            self._lows = np.clip(guess, 0.0, 1e30).astype(np.float32)
        self.floor = Floor(np.minimum(self._lows, means) if self._lows.size else means)
        self.ratio = self.weight / ROUNDING

    def _restore(self, state: Mapping[str, Any]) -> None:
        super()._restore(state)
        self.floor = None
