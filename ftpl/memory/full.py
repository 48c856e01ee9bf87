"""The memory of whole cost vectors."""

import copy
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from ftpl.contract.decision import Decision
from ftpl.contract.passes import survey
from ftpl.contract.query import Query
from ftpl.contract.sums import Sum
from ftpl.memory.widths import Widths
from ftpl.support.errors import InfeasibleError, UnboundedError
from ftpl.support.hardware import MANY, aligned
from ftpl.support.inputs import MAX_COST, Vector
from ftpl.support.records import Count, Flags, Reals, Record, require


class Caveats(NamedTuple):
    """How the rounds differ from ones that were all played, open and seen.

    Attributes:
        never_closed: the coordinates that were available in every round, or None if all were.
        past, past_rounds: the sum and the number of the rounds that were not played.
        filled: how many played rounds had a cost filled in.
    """

    never_closed: Flags | None = None
    past: Reals | None = None
    past_rounds: Count = 0
    filled: Count = 0


class Memory(Record):
    """Sums of costs, in the oracle's sign, and the noise widths that suit them.

    Args:
        dim, nominal: the number of coordinates, and typical costs if any are known.
        sign: that of the numbers that are safe to hand the oracle.
        one_signed: whether costs of the other sign are invalid.
        has_offset: whether decisions carry a fixed cost.

    Attributes:
        rounds: how many it holds, past ones included.
        total: their sum.
        last, costs: the last round, as the base of a query and as an array.
        widths: the noise widths, or None before any cost or nominal cost is known.
        negatives: the sum of the costs below zero, if there were any.
        parts: forecasting models, by name, which the engine keeps up to date.
        measured: the widths that were in force when the last round came.
        norm, peak, relative_norm, relative_peak: the l1 and largest size of the last costs, then
            of costs / `measured`.
        negative, incomplete: whether one of the last costs is below zero, or was filled in.
    """

    # Slots, since a round reads most of them.
    __slots__ = (
        "_has_offset", "_one_signed", "_spare", "adapts_widths", "caveats", "costs",
        "incomplete", "last", "measured", "negative", "negatives", "nominal", "norm", "parts",
        "peak", "relative_norm", "relative_peak", "rounds", "sign", "start", "total", "widths",
    )  # fmt: skip

    rounds: Count
    total: Sum
    last: Sum
    widths: Widths | None
    negatives: Reals | None
    caveats: Caveats
    parts: dict[str, Record]
    _spare: Any
    if TYPE_CHECKING:  # Not fields.
        costs: Vector
        measured: Widths | None

    def __init__(
        self,
        dim: int,
        nominal: Vector | None = None,
        sign: float = 1.0,
        one_signed: bool = False,
        has_offset: bool = False,
    ) -> None:
        self.nominal, self.sign = nominal, sign
        self._one_signed, self._has_offset = one_signed, has_offset
        known = nominal is not None and nominal.any()
        self.start = Sum.of(nominal if known and nominal is not None else np.full(dim, sign))
        self.widths = Widths.fitting(np.abs(self.start.values)) if known else None
        self.adapts_widths = True
        self.rounds, self.negatives, self.caveats, self.parts = 0, None, Caveats(), {}
        self.incomplete = self.negative = False
        self.norm = self.peak = self.relative_norm = self.relative_peak = 0.0
        self._allocate(dim)

    def settings(self) -> tuple[Any, ...]:
        """Return what must be equal for learners to share this memory."""
        widths = None if self.widths is None else self.widths.values
        parts: Any = self.parts
        named = [item for name in parts for item in (name, *parts[name].settings())]
        return self.nominal, self.sign, self._has_offset, self.adapts_widths, widths, *named

    def leading(self) -> Sum:
        """Return the costs whose cheapest decision is the leader.

        While the total is zero every decision ties, and a solver may answer with a very poor one.
        So the nominal costs stand in, or else ones.
        """
        tied = self.total.blank and not (self.rounds and self._has_offset)
        return self.start if tied else self.total

    def successor(self) -> Self:
        """Return the next memory, in the buffers of the one before. Its sums are not yet set."""
        new: Self | None = self._spare
        self._spare = None
        if new is None:
            new = copy.copy(self)
            new._allocate(self.costs.size)
        new._spare, new.rounds, new.caveats = self, self.rounds + 1, self.caveats
        new.incomplete, new.parts = False, self.parts
        return new

    def after(self, costs: Vector) -> Self | None:
        """Return the memory with one more round, or None if its costs are not valid."""
        new, before, widths = self.successor(), self.total, self.widths
        total, last = new.total, new.last
        total.inherit(before)
        # Where there are no widths yet, any array will do: its result goes unused.
        inverse_widths = before.values if widths is None else widths.brief_inverse
        aside = len(costs) >= MANY and not (self.parts or self.last.wants_floor)
        below, new.norm, peak, new.relative_norm, new.relative_peak, total.ratio = survey(
            costs,
            before.values,
            total.values,
            last.values,
            inverse_widths,
            total.inverse_floor(),
            aside,
        )
        new.peak, new.negative = peak, below < 0.0
        if not peak <= MAX_COST or (self._one_signed and new._has_wrong_sign()):
            return None
        total.blank, last.blank, last.weight = before.blank and not peak, not peak, 1.0
        if total.wants_floor:
            total.renew_floor()
        if self.last.wants_floor:
            last.follow(self.last, costs)
        if widths is None and not total.blank:
            widths = Widths.fitting(np.abs(costs))
            new.relative_norm = new.relative_peak = math.inf
        new.measured = new.widths = widths
        new.negatives = self.negatives
        if self.adapts_widths and (below or not new.rounds & self.rounds):
            new._adapt_widths()
        return new

    @property
    def before(self) -> Self:
        """The memory from which `after` has just made this one."""
        before: Self = self._spare
        return before

    @property
    def played(self) -> int:
        """The rounds that were played, and not preloaded."""
        return self.rounds - self.caveats.past_rounds

    def best(self, solve: Callable[[Query], Decision]) -> tuple[Decision | None, float | None]:
        """Return the best fixed decision of the played rounds and its cost, where one exists."""
        played, (never_closed, past, past_rounds, _) = self.total, self.caveats
        if past is not None:
            # Rounding is monotone, so a difference of two sums of one sign keeps that sign.
            played = Sum.of(played.values - past, played.weight - past_rounds)
        try:
            best = solve(Query(played, never_closed))
        except (InfeasibleError, UnboundedError):
            return None, None
        return best, best.cost(played.values) + (played.weight - 1.0) * best.offset

    def losses_of(self, decision: Decision) -> Vector | None:
        """Return a decision's cost in each played round, if this memory keeps the rounds apart."""
        return None

    def draft(self) -> Self:
        """Return a copy whose successors leave this memory's buffers alone."""
        twin = copy.copy(self)
        twin.total, twin.last, twin._spare = self.total.draft(), self.last.draft(), None
        twin.costs = twin.last.values
        return twin

    def usual(self) -> Vector:
        """Return each coordinate's mean cost, or else the costs that the first decision is for."""
        return self.total.values / self.rounds if self.rounds else self.start.values

    def grown(self, names: Sequence[str], start: Vector) -> Self:
        """Return the memory with more coordinates, as if their costs had always been `start`."""
        new, dim, caveats = self.draft(), self.costs.size + start.size, self.caveats

        def longer(values: Any, more: Any) -> Any:
            return None if values is None else np.concatenate([values, more])

        new.nominal, new.start = (
            longer(self.nominal, start),
            Sum.of(longer(self.start.values, start)),
        )
        new._allocate(dim)
        for own, old in ((new.total, self.total), (new.last, self.last)):
            own.values[:], own.weight = longer(old.values, start * old.weight), old.weight
            own.check()
        new.negatives = longer(self.negatives, np.minimum(start, 0.0) * self.rounds)
        if self.negatives is None and self.rounds and (start < 0).any():
            new.negatives = np.r_[np.zeros(self.costs.size), np.minimum(start, 0.0) * self.rounds]
        new.caveats = caveats._replace(
            never_closed=longer(caveats.never_closed, np.zeros(start.size, np.bool_)),
            past=longer(caveats.past, start * caveats.past_rounds),
        )
        if self.widths is not None:
            new.widths = self.widths.grown(np.abs(start), np.abs(self.usual()).mean())
        parts: Any = self.parts
        new.parts = {name: part.grown(names, start) for name, part in parts.items()}
        return new

    def check(self) -> None:
        """Refuse sums that the oracle cannot take."""
        self._spare, self.costs = None, self.last.values
        past = 0.0 if self.caveats.past is None else self.caveats.past
        require(self.caveats.past_rounds <= self.rounds, "it has more past rounds than rounds")
        for costs in (self.total.values, self.total.values - past, self.costs):
            require(
                not self._one_signed or (self.sign * costs >= 0).all(), "a cost's sign is wrong"
            )

    def _allocate(self, dim: int) -> None:
        self.total, self.last = Sum(aligned(dim)), Sum(aligned(dim), 0.0, self.nominal)
        self.costs = self.last.values
        self._spare = None

    def _has_wrong_sign(self) -> bool:
        return self.negative if self.sign > 0 else bool(self.costs.max() > 0)

    def _adapt_widths(self) -> None:
        """Keep what gives the mean size of each cost, and review the widths at powers of two."""
        negatives = 0.0 if self.negatives is None else self.negatives
        if self.negative:
            self.negatives = negatives = negatives + np.minimum(self.costs, 0.0)
        due = self.rounds > 1 and not self.rounds & (self.rounds - 1)
        if due and self.widths is not None and not self.total.blank:
            sizes = self.total.values - 2.0 * negatives
            self.widths = self.widths.refreshed(np.abs(sizes) / self.rounds)
