"""The cost model: a blend of sources, learned online. It is a heuristic, and has no guarantee."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ftpl.contract.sums import Sum
from ftpl.forecast.blend import RECENT, Blend
from ftpl.forecast.emit import Order, emit
from ftpl.forecast.frozen import Doubles, Frozen, widened
from ftpl.forecast.occasion import Occasion, read_occasion
from ftpl.forecast.reliance import reliance
from ftpl.forecast.rows import MEDIUM, POSITIVE, SLOW
from ftpl.forecast.seasons import CYCLE, Season, Table
from ftpl.forecast.sources import FEW, SILENCE, Reading, Sources
from ftpl.forecast.track import SAMPLE, Track
from ftpl.support.errors import InputError
from ftpl.support.inputs import Mask, Vector
from ftpl.support.records import Count, Reals

# A limit on `period` times the coordinates.
MAX_SEASONAL_CELLS = 200_000_000
# On more coordinates, a cycle that nobody asked for would make a round several times slower.
_LARGE = 20_000


class CostModel(Frozen):
    """Forecasts a vector of costs from earlier ones, the calendar, context and hints.

    A model never changes: `after` returns its successor. Only `predict` and `after` keep anything,
    for speed, so calls of these on one line of models must not overlap.

    Args:
        dim, names: the coordinates.
        nominal: the forecast until there are costs.
        nonnegative: whether costs can never be negative, or None if that is undeclared. Forecasts
            have only the signs that costs have had.
        period: the length of a cycle in the rounds. Without it and without times, one is sought.

    Attributes:
        costs: their history, or None before the first.
        start: the nominal costs, until then.
        place: that of the round which was taken in last.
    """

    costs: Track | None
    start: Reals | None
    place: Count
    sources: Sources
    blend: Blend

    def __init__(
        self,
        dim: int,
        names: Sequence[str] | None = None,
        nominal: Vector | None = None,
        nonnegative: bool | None = None,
        period: int | None = None,
    ) -> None:
        if dim * (period or 0) > MAX_SEASONAL_CELLS:
            raise InputError(f"period times coordinates may be at most {MAX_SEASONAL_CELLS:,}")
        self.dim, self.names, self.nonnegative, self.period = dim, names, nonnegative, period
        self.costs, self.start, self.place = None, nominal, 0
        self.sources, self.blend = Sources(), Blend()
        self._nominal = nominal
        self.check()

    def check(self) -> None:
        """Forget what was kept for speed: the last reading and forecast, and the next forecast."""
        self._read: tuple[Occasion, Reading] | None = None
        self._shown = Sum(0, 0.0)
        self._ahead: Sum | None = None

    def occasion(
        self, place: int, time: Any = None, context: Any = None, hint: Vector | None = None
    ) -> Occasion:
        """Check a user's time and context for round `place`, from 0. `hint` is already checked."""
        occasion = read_occasion(place, time, context, self.dim, self.names)
        if hint is not None:
            occasion.hint = np.array(hint, dtype=np.float64)
        return occasion

    def predict(self, occasion: Occasion) -> Sum:
        """Return the forecast, whose values no later call changes."""
        costs, forecast = self.costs, self._ahead
        if costs is None:
            forecast = Sum(self.dim, 0.0, self._nominal)
            forecast.follow(self._shown, np.zeros(self.dim) if self.start is None else self.start)
        elif (reading := self._reading(occasion, costs)) is not SILENCE or forecast is None:
            order = self._order(reading, costs)
            forecast = order.done(*emit(costs.rows, order.terms))
        self._shown = forecast
        return forecast

    def after(self, costs: Vector, occasion: Occasion, unseen: Mask | None = None) -> "CostModel":
        """Return the model with one more round of valid costs, of which `unseen` teach nothing."""
        if unseen is not None and unseen.all():
            return self
        values = np.ascontiguousarray(costs) if unseen is None else np.where(unseen, np.nan, costs)
        before, sources, blend = self.costs, self.sources, self.blend
        age = max(0, self.place - occasion.place)
        if before is None:
            track, ahead = Track(values, self.start), None
        else:
            track, ahead = self._advanced(before, values, unseen, age)
        if before is not None and track.rounds > before.rounds:
            if before.exponent is None:  # All was zero, which is the same in any unit.
                before = before.but(exponent=track.exponent)
            sources, blend = self._taught(occasion, values, before, track, age)
        elif track.rounds == 1:  # The tables are in the unit of costs that no longer apply.
            sources = sources.but(tables={})
        noted = sources.noting(occasion, self.dim, age)
        if noted is not sources and (gone := sources.features.keys() - noted.features.keys()):
            blend = blend.without(gone)
        return self.but(
            costs=track,
            start=None,
            place=occasion.place,
            sources=noted,
            blend=blend,
            _read=None,
            _ahead=ahead if blend is self.blend else None,
        )

    def grown(self, names: Sequence[str] | None, nominal: Vector) -> "CostModel":
        """Return the model with a coordinate appended for each of `nominal`, where it starts.

        `names` are those of all the coordinates, or of the new ones alone.
        """
        dim = self.dim + nominal.size
        if names is not None and len(names) != dim:
            names = None if self.names is None else [*self.names, *names]
        model = self.but(dim=dim, names=names, sources=self.sources.grown(dim))
        if self._nominal is not None:
            model._nominal = np.concatenate([self._nominal, nominal])
        if self.costs is not None:
            model.costs = self.costs.grown(nominal)
        elif self.start is not None:
            model.start = np.concatenate([self.start, nominal])
        model.check()
        return model

    def seeded(
        self,
        rounds: int,
        means: Doubles,
        trust: Sequence[float],
        seasons: Sequence[tuple[Doubles, Vector]] = (),
    ) -> "CostModel":
        """Return a model that goes on from plain moving averages over so many `rounds`.

        Args:
            means: four rows: the last costs, and their means discounted by 0.5, 0.9 and 0.99.
            trust: a weight for each of those, and then for each of `seasons`.
            seasons: with a period, a recent and a long-run table. Each is a row of summed costs
                for every place in the cycle, and the weights of those sums.
        """
        if not rounds:
            return self
        track = Track.of(np.asarray(means), rounds)
        shares = widened(np.array(trust, dtype=float), 4 + len(seasons))
        shares = shares / shares.sum() if shares.any() else np.full(shares.size, 1 / shares.size)
        # The slowest mean lies as far from the base as the next one, on the other side.
        weights = dict(zip(RECENT, [shares[0], shares[1], shares[2] - shares[3]], strict=True))
        tables, base = {}, (track.rows[MEDIUM] + track.rows[SLOW]) / 2
        for (name, discount), (sums, counts), share in zip(
            CYCLE.items(), seasons, shares[4:], strict=False
        ):
            tables[name] = table = Table()
            for place in np.flatnonzero(counts):
                mean = track.scaled(sums[place] / counts[place]) - base
                table.seasons[str(place)] = Season(
                    mean, min(float(counts[place]), 1 / (1 - discount))
                )
            weights |= {f"{name}/0": share, f"{name}/1": 0.0}
        sources = self.sources.but(tables=tables)
        return self.but(
            costs=track, start=None, sources=sources, blend=Blend(weights), _read=None, _ahead=None
        )

    def reliance(self) -> dict[str, float]:
        """Return each source's share in how the forecast varies, the largest first."""
        return {} if self.costs is None else reliance(self.blend, self.sources, self.period)

    def _advanced(
        self, before: Track, values: Vector, unseen: Mask | None, age: int
    ) -> tuple[Track, Sum | None]:
        """Return the track with one more round, and perhaps the next forecast from the costs alone.

        Writing that in the same pass pays if the last one was such, and the blend stays as it is.
        """
        read, order = self._read, None
        quiet = read is not None and read[1] is SILENCE and before.sampled > SAMPLE
        if quiet and not _is_picked(before.rounds + 1):
            order = self._order(SILENCE, before)
        track = before.after(values, unseen, age, order)
        return track, order.written if order and track.signs == before.signs else None

    def _taught(
        self, occasion: Occasion, values: Vector, before: Track, track: Track, age: int
    ) -> tuple[Sources, Blend]:
        """Return the sources and the blend with the round that turned `before` into `track`."""
        reading, blend = self._reading(occasion, before), self.blend
        sources = self.sources.after(reading, values, before, track, age)
        seeks = occasion.minute is None and self.period is None and self.dim <= _LARGE
        fits = self.dim <= FEW or not self.sources.is_bare(occasion) or _is_picked(track.rounds)
        if not (seeks or fits):
            return sources, blend
        gathered = before.gathered(values)
        if seeks:
            sources = sources.searching(gathered)
        if fits:
            blend = blend.after(reading.names, gathered, reading.said, before.sample, track)
        if self.sources.cycle.period and not sources.cycle.period:
            blend = blend.without(CYCLE)
        return sources, blend

    def _order(self, reading: Reading, costs: Track) -> Order:
        """Return the order for a forecast, which takes over the floor of the last one."""
        weights, extra = self.blend.weigh(reading.names, reading.said, costs)
        signs = POSITIVE if self.nonnegative else costs.signs
        # On a large graph, one edge that is forecast to be nearly free slows down every search.
        slack = 0.0 if signs == POSITIVE and costs.sampled > SAMPLE else costs.spread
        forecast = Sum(np.empty(self.dim), 0.0, self._nominal)
        forecast.inherit(self._shown)
        return Order(forecast, weights, extra, slack, signs, costs.unit)

    def _reading(self, occasion: Occasion, costs: Track) -> Reading:
        read = self._read
        if read is None or read[0] is not occasion or costs is not self.costs:
            read = occasion, self.sources.read(occasion, costs, self.period)
            if costs is self.costs:
                self._read = read
        return read[1]


def _is_picked(rounds: int) -> bool:
    """Pick all of the first 64 rounds, and in time a quarter, in a pattern that has no period."""
    return bool(rounds * (5**0.5 - 1) / 2 % 1 < (64 / rounds if rounds < 256 else 0.25))
