"""Memories that are shown only some of each round's costs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ftpl.contract.decision import Decision
from ftpl.support.inputs import Indices, Vector
from ftpl.support.records import Count, Record


class PartialMemory(Record):
    """The last round's feedback, in the oracle's sign. A subclass keeps more.

    Attributes:
        seen, values: the coordinates that were seen, and their costs.
        incomplete: whether some cost of the decision went unseen.
    """

    rounds: Count = 0
    incomplete = False
    if TYPE_CHECKING:  # Not fields.
        seen: Indices
        values: Vector

    def settings(self) -> tuple[Any, ...]:
        """Return what must be equal for learners to share this memory."""
        return ()

    def after(self, seen: Indices, values: Vector) -> Self:
        """Return the memory with one more round of valid costs."""
        new = object.__new__(type(self))
        new.__dict__ = {**self.__dict__}
        new.rounds, new.seen, new.values = self.rounds + 1, seen, values
        return new

    def usual(self) -> Vector:
        """Return costs whose mean a new coordinate starts from, if it has no nominal cost."""
        return np.zeros(1)

    def grown(self, names: Sequence[str], start: Vector) -> Self:
        """Return the memory with more coordinates, whose costs are expected to be `start`."""
        return self


class BanditMemory(Record):
    """The last round's feedback, where that is one number.

    Attributes:
        taken, cost: the decision and its `costs @ x` in the oracle's sign, which is None if unseen.
    """

    rounds: Count

    def __init__(self, rounds: int = 0, taken: Any = None, cost: float | None = None) -> None:
        self.rounds, self.cost, self.incomplete = rounds, cost, cost is None
        self.taken: Decision = taken

    def settings(self) -> tuple[Any, ...]:
        """Return what must be equal for learners to share this memory."""
        return ()
