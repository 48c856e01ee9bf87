"""Plain and discounted sums of cost vectors."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ftpl.inputs import Vector
from ftpl.memory.floor import Floor
from ftpl.memory.passes import accumulate, accumulate_guided
from ftpl.state import Stateful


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

    def __init__(self, dim: int, discount: float = 1.0) -> None:
        self.values = np.zeros(dim)
        self.discount = discount
        self.weight = 0.0
        self.blank = True
        self.floor: Floor | None = None
        self.ratio = 0.0
        self.wants_floor = False
        self._lows = self.values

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
                self._recovery,
            )
        if self.wants_floor:
            self.renew_floor()

    @property
    def _recovery(self) -> float:
        """How fast a coordinate's recent low rises back towards its mean cost.

        A jumpy sum needs long-standing lows, since one coordinate under its floor lowers the ratio
        for all. A smooth sum is its own best floor.
        """
        return 1 / max(1.0, 1024 * math.pow(1.0 - self.discount, 1.5))

    def renew_floor(self) -> None:
        """Take a new floor if there is none, or if the present one has worn out."""
        if self.floor is not None and not self.floor.worn_out:
            return
        if self.floor is None or self.discount == 1.0:
            self._lows = self.values / self.weight
        # The lows never exceed the means, which makes the weight a valid ratio.
        self.floor, self.ratio = Floor(self._lows), self.weight

    def _restore(self, state: Mapping[str, Any]) -> None:
        super()._restore(state)
        self.floor = None
