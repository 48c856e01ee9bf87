"""The recent history of a vector: the costs, or context with a value for each coordinate."""

import math
from functools import lru_cache
from typing import Annotated, Self

import numpy as np

from ftpl.forecast import passes
from ftpl.forecast.emit import Order
from ftpl.forecast.frozen import LARGEST, Doubles, Frozen, Saved, Singles, widened
from ftpl.forecast.passes import NO_EXPONENT
from ftpl.forecast.rows import DISCOUNTS, FAST, LAST, MEDIUM, NEGATIVE, POSITIVE, SPREAD
from ftpl.support.inputs import Indices, Mask, Vector
from ftpl.support.records import Count, Shape, Within, require

# Whatever all coordinates share is estimated on at most this many of them.
SAMPLE = 512
# Neighbours in memory are much quicker to read than coordinates that lie apart.
_RUN = 8
# A round is wild if its values are typically 2**13 times the usual ones, or as much smaller.
_WILD = 13
# So many wild rounds in a row mean that the old values no longer apply.
_LARGE_RUN, _SMALL_RUN = 3, 50
# Sizes may drift this many powers of two from the unit before single precision needs a new one.
_DRIFT = 36
# A coordinate that joined late learns faster than the others until it has been seen this often.
_MATURE = 100
_NO_VALUES, _SINGLE = np.empty(0), np.dtype(np.float32)


@lru_cache(maxsize=16)
def sample_of(dim: int) -> Indices:
    """Return all coordinates, or short runs of them that are spread evenly but follow no stride."""
    if dim <= SAMPLE:
        return np.arange(dim)
    runs = np.arange(SAMPLE // _RUN)
    gap, jitter = dim // runs.size, runs * (math.sqrt(5) - 1) / 2 % 1.0
    starts = runs * dim // runs.size + (jitter * (gap - _RUN)).astype(np.int64)
    return (starts[:, None] + np.arange(_RUN)).ravel()


def _signs_of(values: Vector) -> int:
    """Return which signs occur, as bits."""
    return NEGATIVE * bool((values < 0).any()) | POSITIVE * bool((values > 0).any())


class Track(Frozen):
    """Discounted means and spreads, in single precision.

    They are held in a unit that is a power of two, taken from the first values. So any scale fits,
    and multiplying all values by a power of two changes nothing but the unit.

    Attributes:
        rows: as `ftpl.forecast.rows` describes them.
        exponent: that of the unit, or None while all values have been zero.
        magnitude: the mean binary exponent of recent values, in that unit.
        spread: the typical spread.
        wild: how many rounds in a row were far too large or too small.
        signs: those that the values have had.
        sampled: the number of coordinates in the last round, which fixes the sample.
        young, ages: the coordinates that joined late, and how often each has been seen.
    """

    rows: Annotated[Saved, Shape(5, "dim")]
    rounds: Annotated[Count, Within(1, math.inf)]
    exponent: Annotated[int, Within(-1000, 400)] | None
    magnitude: Annotated[float, Within(-64, 64)]
    spread: Annotated[float, Within(1e-30, 1e30)]
    wild: Count
    signs: Annotated[int, Within(0, 3)]
    sampled: Count
    young: Annotated[Indices, Shape("late")]
    ages: Annotated[Indices, Shape("late"), Within(0, _MATURE)]

    def __init__(self, values: Vector, fallback: Vector | None = None) -> None:
        """Start from one round. Where it is NaN, start from `fallback` or else from its mean."""
        unseen = np.isnan(values)
        values = np.where(unseen, np.nanmean(values) if fallback is None else fallback, values)
        self.rounds, self.wild, self.magnitude, self.spread = 1, 0, 0.0, 1e-6
        self.signs, self.sampled = _signs_of(values), values.size
        self.exponent = _exponent_of(values)
        self.rows = self._rows_at(values)
        self.young = np.flatnonzero(unseen)
        self.ages = np.zeros_like(self.young)

    @classmethod
    def of(cls, means: Doubles, rounds: int) -> Self:
        """Return a track that has the last values and the three means after so many rounds."""
        track = cls(means[np.flatnonzero(means.any(axis=1)).max(initial=0)])
        track.rows[:SPREAD] = track.scaled(means)
        track.rows[SPREAD] = np.abs(track.rows[LAST] - track.rows[MEDIUM])
        track.rounds, track.signs = rounds, _signs_of(means)
        track.spread = passes.typical_spread(track.rows, track.sample, 1.0)
        return track

    def check(self) -> None:
        """Refuse coordinates that do not exist."""
        dim = self.rows.shape[1]
        require(1 <= self.sampled <= dim, "the sample does not fit the coordinates")
        require(((self.young >= 0) & (self.young < dim)).all(), "a coordinate does not exist")
        require((self.rows[SPREAD] >= 0).all(), "a spread is negative")

    @property
    def unit(self) -> float:
        """What 1 in the rows stands for."""
        return 2.0 ** (self.exponent or 0)

    @property
    def size(self) -> float:
        """The typical size of a value that is not zero, in the unit."""
        return float(2.0**self.magnitude)

    @property
    def sample(self) -> Indices:
        """The coordinates on which shared figures are estimated."""
        return sample_of(self.sampled)

    def scaled(self, values: Doubles) -> Singles:
        """Return `values` in the unit."""
        limit = LARGEST * self.unit
        return (np.clip(values, -limit, limit) / self.unit).astype(np.float32)

    def excess(self, values: Vector) -> float:
        """Return by how many powers of two `values` are typically larger than usual."""
        if self.exponent is None:
            return 0.0
        found = passes.mean_exponent(values, self.sample, self.exponent)
        return 0.0 if found == NO_EXPONENT else found - self.magnitude

    def is_outlier(self, values: Vector) -> bool:
        """Return whether `values` are too large to be believed."""
        return self.excess(values) > _WILD

    def after(
        self, values: Vector, unseen: Mask | None, age: int, order: Order | None = None
    ) -> "Track":
        """Return the track with a round that is `age` rounds late, and is NaN where `unseen`.

        Its `rounds` stay the same if that was an outlier, and are 1 if it has started afresh.
        An `order` for the next forecast is carried out on the way, if the round is an ordinary one.
        """
        excess, magnitude, wild = self.excess(values), self.magnitude, 0
        if abs(excess) > _WILD:
            wild = self.wild + 1
            if wild >= min(self.rounds, _LARGE_RUN if excess > 0 else _SMALL_RUN):
                return self._restarted(values)
            if excess > 0:
                return self.but(wild=wild)
        else:
            magnitude += excess / min(self.rounds + 1, 20)
            if abs(magnitude) > _DRIFT:
                return self._restarted(values)
        exponent = _exponent_of(values) if self.exponent is None else self.exponent
        rows, size, inverse = (
            np.empty(self.rows.shape, _SINGLE),
            2.0**magnitude,
            2.0 ** -(exponent or 0),
        )
        whole = values if unseen is None else np.where(unseen, 0.0, values)
        if unseen is not None or age or self.young.size or exponent != self.exponent:
            order = None
        sample, terms = sample_of(values.size), order and order.terms
        signs, spread, found = passes.advance(
            self.rows, whole, inverse, self.rounds + 1, age, self.spread, size, sample, rows, terms
        )
        if order is not None:
            order.done(*found)
        if unseen is not None:
            np.copyto(rows, self.rows, where=unseen)
            spread = passes.typical_spread(rows, sample, size)
        if age:
            rows[LAST] = self.rows[LAST]
        track = self.but(
            rows=rows,
            rounds=self.rounds + 1,
            exponent=exponent,
            magnitude=magnitude,
            spread=spread,
            wild=wild,
            signs=self.signs | signs,
            sampled=values.size,
        )
        return track._caught_up(self, values[self.young]) if self.young.size else track

    def grown(self, values: Vector) -> "Track":
        """Return the track with more coordinates, which start from `values`."""
        track = self if self.exponent is not None else self.but(exponent=_exponent_of(values))
        dim = self.rows.shape[1]
        return track.but(
            rows=np.concatenate([self.rows, track._rows_at(values)], axis=1),
            signs=self.signs | _signs_of(values),
            young=np.concatenate([self.young, np.arange(dim, dim + values.size)]),
            ages=widened(self.ages, self.ages.size + values.size),
        )

    def gathered(self, values: Vector = _NO_VALUES) -> Doubles:
        """Return the sample's three quickest rows and then any `values`, all less the base."""
        sample = self.sample
        out = np.empty((4, sample.size))
        passes.gather(self.rows, values, 1.0 / self.unit, sample, out)
        return out

    def deviations(self, values: Vector) -> Singles:
        """Return `values` less the base, in the unit."""
        out = np.empty(values.size, dtype=np.float32)
        passes.deviations(self.rows, values, 1.0 / self.unit, out)
        return out

    def _rows_at(self, values: Vector) -> Singles:
        rows = np.zeros((5, values.size), dtype=np.float32)
        rows[:SPREAD] = self.scaled(values)
        return rows

    def _restarted(self, values: Vector) -> "Track":
        fresh = Track(values)
        return fresh.but(signs=fresh.signs | self.signs)

    def _caught_up(self, before: "Track", values: Vector) -> "Track":
        """Finish a new track: give each young coordinate's `values` the weight of its own age."""
        seen = ~np.isnan(values)
        ages = self.ages + seen
        which, discounts = self.young[seen], np.array(DISCOUNTS[FAST:SPREAD])[:, None]
        gains = (1 - discounts) / (1 - discounts ** ages[seen])
        old = before.rows[FAST:SPREAD, which]
        self.rows[FAST:SPREAD, which] = (1 - gains) * old + gains * self.scaled(values[seen])
        self.rows[SPREAD, which[ages[seen] == 1]] = 0.0
        return self.but(young=self.young[ages < _MATURE], ages=ages[ages < _MATURE])


def _exponent_of(values: Vector) -> int | None:
    found = passes.mean_exponent(values, sample_of(values.size), 0)
    return None if found == NO_EXPONENT else math.floor(found)
