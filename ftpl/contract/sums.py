"""Plain and discounted sums of cost vectors."""

import copy
from typing import Any, Self

import numpy as np

from ftpl.contract.floor import ROUNDING, Floor
from ftpl.contract.passes import Singles, accumulate
from ftpl.support.inputs import Vector
from ftpl.support.records import Reals, Record, Size

# One coordinate under its floor lowers the ratio for all, so a jumpy sum takes its floor from each
# coordinate's lows. From this discount up, a sum is smooth enough to be its own floor.
_SMOOTH = 0.95
_UNTRACKED = np.empty(0, dtype=np.float32)


class Sum(Record):
    """The sum C ← discount * C + c. With a discount of 0 it holds any one vector.

    Attributes:
        values: C.
        weight: the same sum of ones, so that `values / weight` is a mean.
        blank: every entry is zero, so that all decisions tie.
        floor, ratio: `values >= ratio * floor.values`. The floor is None until a solver state
            sets `wants_floor`, and appears with the next costs.
        lows: for a jumpy sum with a floor, each coordinate's recent least mean.
        losses: functions that are part of the sum too, for the one oracle that takes any.
    """

    __slots__ = (
        "_nominal", "blank", "discount", "floor", "losses", "lows", "ratio", "values",
        "wants_floor", "weight",
    )  # fmt: skip

    values: Reals
    weight: Size
    blank: bool

    def __init__(
        self, dim: int | Vector, discount: float = 1.0, nominal: Vector | None = None
    ) -> None:
        """Start from `dim` zeros, or in an array that the caller fills.

        `nominal` costs are a first guess at the lows, which take many rounds to observe.
        """
        self._nominal = nominal
        self.values = dim if isinstance(dim, np.ndarray) else np.zeros(dim)
        self.discount = discount
        self.weight = 0.0
        self.blank = True
        self.floor: Floor | None = None
        self.ratio = 0.0
        self.wants_floor = False
        self.lows = _UNTRACKED
        self.losses: tuple[Any, ...] = ()

    @classmethod
    def of(cls, costs: Vector, weight: float = 1.0) -> Self:
        """Wrap `costs`, without a copy, as the base of a query."""
        fixed = cls(costs, 0.0)
        fixed.weight, fixed.blank = weight, not costs.any()
        return fixed

    def shifted(self, costs: Vector | float) -> "Sum":
        """Return this sum plus some costs, which count as no round, as the base of a query."""
        moved = Sum.of(self.values + costs, self.weight)
        moved.losses = self.losses
        return moved

    def add(self, costs: Vector) -> None:
        """Take in one round of valid costs, in place."""
        self.follow(self, costs)

    def follow(self, before: "Sum", costs: Vector) -> None:
        """Become `before` with one more round of valid costs, and take over its floor."""
        self.inherit(before)
        earlier = before.values if self.discount else costs
        self.blank, self.ratio = accumulate(
            earlier, self.discount, costs, self.values,
            self.inverse_floor(), self.lows, 1.0 / self.weight,
        )  # fmt: skip
        if self.wants_floor:
            self.renew_floor()

    def inherit(self, before: "Sum") -> None:
        """Do the part of `follow` that reads no costs, for a caller with a pass of its own."""
        self.weight = self.discount * before.weight + 1.0
        self.floor, self.lows = before.floor, before.lows
        self.wants_floor = self.wants_floor or before.wants_floor

    def inverse_floor(self) -> Singles:
        """Return the floor as a pass reads it, which is empty if there is none."""
        return _UNTRACKED if self.floor is None else self.floor.inverse

    def renew_floor(self) -> None:
        """Take a new floor if there is none, or if the present one has worn out."""
        if self.floor is not None and not self.floor.worn_out:
            return
        means = self.values / self.weight
        if self.discount < _SMOOTH and self.floor is None:
            guess = means if self._nominal is None else np.minimum(means, self._nominal)
            self.lows = np.clip(guess, 0.0, 1e30).astype(np.float32)
        self.floor = Floor(np.minimum(self.lows, means) if self.lows.size else means)
        self.ratio = self.weight / ROUNDING

    def draft(self) -> Self:
        """Return a copy with values of its own."""
        twin = copy.copy(self)
        twin.values = self.values.copy()
        return twin

    def check(self) -> None:
        """Drop the floor, which was for other values."""
        self.floor, self.blank = None, not self.values.any()
