"""Everything but the costs' own means that says how far a round will lie from their base."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ftpl.forecast import passes
from ftpl.forecast.blend import NOTHING_SAID, RECENT, Said
from ftpl.forecast.columns import Columns
from ftpl.forecast.cycle import Cycle
from ftpl.forecast.features import Feature
from ftpl.forecast.frozen import Doubles, Frozen, widened
from ftpl.forecast.occasion import MAX_CELLS, MAX_VECTORS, Occasion
from ftpl.forecast.ridge import PENALTIES, Fit, Ridge
from ftpl.forecast.rows import SLOW
from ftpl.forecast.seasons import CYCLE, Slot, Table, calendar_inputs, calendar_slots, cycle_slots
from ftpl.forecast.track import SAMPLE, Track
from ftpl.support.inputs import Vector

# Groups of sources. That of a vector of the context is its name after a mark.
HINT, CONTEXT, REGRESSION, COLUMNS = "hint", "=", "regression", "columns"
RECENT_COSTS, CALENDAR, CONSTANT = "recent costs", "calendar", "constant"
# With more coordinates than this and only the costs to go on, a round is kept quick: there are no
# regressions, and the blend, which then sees many costs at once, learns from only some rounds.
FEW = 200
# A vector of the context is forgotten after an absence of this many rounds.
_FORGOTTEN = 1000
# A regression sees a vector as at most this many averages of neighbours: today's, and the last.
_POOLS, _OLD_POOLS = 48, 24
_ONE = np.ones(1)


class Reading(NamedTuple):
    """What the sources say about one occasion.

    Attributes:
        names: those of `RECENT`, and then one for each source in `said`.
        slots: the occasion's slot in each table.
        fit: the regressions' answer, if there are any.
    """

    names: list[str]
    said: Said
    slots: dict[str, Slot]
    fit: Fit | None


SILENCE = Reading(list(RECENT), NOTHING_SAID, {}, None)


class Sources(Frozen):
    """Seasonal tables, vectors of the context, and regressions on all that is known."""

    tables: dict[str, Table]
    cycle: Cycle
    features: dict[str, Feature]
    columns: Columns
    ridge: Ridge | None

    def __init__(self) -> None:
        self.tables, self.cycle, self.features = {}, Cycle(), {}
        self.columns, self.ridge = Columns(), None

    def is_bare(self, occasion: Occasion) -> bool:
        """Return whether there is nothing to go on but the costs."""
        return occasion.minute is None and not self.features and not self.columns.keys

    def read(self, occasion: Occasion, costs: Track, period: int | None) -> Reading:
        """Return what each source says, changing nothing."""
        dim, small = costs.rows.shape[1], costs.sampled <= SAMPLE
        slots = {} if occasion.minute is None else calendar_slots(occasion.minute, dim)
        if period := period or (None if slots else self.cycle.period):
            slots |= cycle_slots(occasion.place, period)
        regressed = bool(self.columns.keys) or (
            small and (costs.sampled <= FEW or not self.is_bare(occasion))
        )
        if not (slots or regressed or self.features):
            return SILENCE
        vectors = {
            group: vector
            for group, vector in _vectors(occasion, dim).items()
            if costs.exponent is not None  # Or else there is no unit to say anything in.
            and group in self.features
            and not self.features[group].track.is_outlier(vector)
        }
        names, rows, blocks, fit = list(RECENT), [], {CONSTANT: _ONE}, None
        if small and regressed:
            blocks[RECENT_COSTS] = _pooled(costs.gathered()[0], costs.spread, _OLD_POOLS)
        for name, slot in slots.items():
            rows += (self.tables.get(name) or Table()).describe(slot, dim)
            names += _parts(name, 2)
        for group, vector in vectors.items():
            rows.append(own := self.features[group].describe(vector, costs, group == HINT))
            names += _parts(group, len(own))
            if small:
                today, last = own[1:3, : costs.sampled].astype(np.float64)
                blocks[group] = np.concatenate(
                    [_pooled(today, costs.spread, _POOLS), _pooled(last, costs.spread, _OLD_POOLS)]
                )
        if regressed:
            if occasion.minute is not None and small:
                blocks[CALENDAR] = calendar_inputs(occasion.minute)
            if self.columns.keys:
                blocks[COLUMNS] = self.columns.inputs(occasion)
            fit = (self.ridge or Ridge(dim)).fit(blocks, costs)
            rows.append(fit.deviations)
            names += _parts(REGRESSION, len(PENALTIES))
        return Reading(names, Said.of(rows, costs), slots, fit)

    def after(
        self, reading: Reading, values: Vector, before: Track, costs: Track, age: int
    ) -> "Sources":
        """Return the tables and regressions with the round that turned `before` into `costs`."""
        if not reading.slots and reading.fit is None:
            return self
        deviations, tables = before.deviations(values), self.tables.copy()
        for name, slot in reading.slots.items():
            tables[name] = (tables.get(name) or Table()).after(slot, deviations, costs, age)
        ridge = reading.fit and reading.fit.learned(deviations, costs)
        return self.but(tables=tables, ridge=ridge)

    def searching(self, gathered: Doubles) -> "Sources":
        """Return the sources after looking for a cycle in one more round."""
        cycle, tables = self.cycle.after(gathered), self.tables
        if cycle.period != self.cycle.period:
            tables = {name: table for name, table in tables.items() if name not in CYCLE}
        return self.but(cycle=cycle, tables=tables)

    def noting(self, occasion: Occasion, dim: int, age: int) -> "Sources":
        """Return the sources with the occasion's context and hint in their history."""
        sources, vectors = self, _vectors(occasion, dim)
        if occasion.numbers or occasion.categories or self.columns.keys:
            room = max(1, MAX_CELLS // dim)
            sources = self.but(columns=self.columns.after(occasion, room, age))
        if not vectors and not self.features:
            return sources
        features = {
            group: Feature(old.track, old.absence + 1) for group, old in self.features.items()
        }
        for group, vector in vectors.items():
            old, gaps = features.get(group), np.isnan(vector)
            unseen = gaps if gaps.any() else None
            track = old.track.after(vector, unseen, age) if old else Track(vector)
            features[group] = Feature(track, 0)
        ridge = self.ridge
        for rank, group in enumerate(sorted(features, key=lambda g: (features[g].absence, g))):
            if rank > MAX_VECTORS or features[group].absence > _FORGOTTEN:
                del features[group]
                ridge = ridge and ridge.without(group)
        return sources.but(features=features, ridge=ridge)

    def grown(self, dim: int) -> "Sources":
        """Return the sources for `dim` coordinates. They say nothing about the new ones yet."""
        features = {}
        for group, (track, absence) in self.features.items():
            usual = float(track.rows[SLOW].mean(dtype=np.float64)) * track.unit
            features[group] = Feature(
                track.grown(np.full(dim - track.rows.shape[1], usual)), absence
            )
        tables = {name: table.grown(dim) for name, table in self.tables.items()}
        return self.but(
            tables=tables, features=features, ridge=self.ridge and self.ridge.grown(dim)
        )


def _vectors(occasion: Occasion, dim: int) -> dict[str, Vector]:
    """Return the context's vectors and the hint, by group, in an order that is always the same."""
    if not occasion.vectors and occasion.hint is None:
        return {}
    vectors = {CONTEXT + name: occasion.vectors[name] for name in sorted(occasion.vectors)}
    if occasion.hint is not None:
        vectors[HINT] = occasion.hint
    return {group: widened(vector, dim, np.nan) for group, vector in vectors.items()}


@lru_cache(maxsize=256)
def _parts(group: str, count: int) -> tuple[str, ...]:
    return tuple(f"{group}/{part}" for part in range(count))


def _pooled(values: Doubles, spread: float, most: int) -> Doubles:
    width = -(-values.size // most)
    out = np.empty(-(-values.size // width))
    passes.pool(values, spread, out)
    return out
