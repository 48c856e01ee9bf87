"""A user's scikit-learn regressor as a forecaster of costs."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ftpl.forecast.frozen import Doubles, Frozen, widened
from ftpl.forecast.model import CostModel
from ftpl.forecast.occasion import MINUTES_A_DAY, Occasion, read_costs
from ftpl.forecast.rows import MEDIUM, NEGATIVE, POSITIVE, SLOW, SPREAD
from ftpl.forecast.seasons import calendar_inputs
from ftpl.forecast.sources import REGRESSION
from ftpl.forecast.track import Track
from ftpl.support.errors import InputError
from ftpl.support.inputs import MAX_COST, Indices, Vector
from ftpl.support.records import Count, require

# The window: rows from one round, rows and rounds in all, and inputs. Later inputs are left out.
_ROWS_A_ROUND, _MAX_ROWS, _MAX_ROUNDS, _MAX_INPUTS = 48, 20_000, 2000, 200
# The first fit waits for this many rounds and rows, and each later one for this share of new rows.
_FIRST_ROUNDS, _FIRST_ROWS, _RENEWAL = 8, 32, 0.3
# In scales for the target, and in standard deviations for an input.
_LIMIT = 10.0
_CATEGORY = "category "


class _Fit(NamedTuple):
    estimator: Any
    centres: Doubles
    widths: Doubles


def is_regressor(adviser: Any) -> bool:
    """Return whether `adviser` is to be fitted to a table, having no way to observe a round."""
    return (
        hasattr(adviser, "fit") and hasattr(adviser, "predict") and not hasattr(adviser, "observe")
    )


class Regressor(Frozen):
    """Fits copies of one estimator for all coordinates, on a row for each coordinate and round.

    The target is a cost's distance from its moving average, in units of the usual distance. The
    inputs are the coordinate's number, its recent and seasonal costs, the calendar and the context,
    all standardised and without gaps. The estimator is never saved: the rows are, and give the same
    fit again, since any `random_state` that was left unset is set to 0.

    Attributes:
        model: keeps the averages.
        inputs: their names, to which new ones are appended.
        window: each round's rows: the target, then the inputs known by then, NaN where missing.
        trained: how many rounds at the start of the window the present fit is made from.
    """

    model: CostModel
    rounds: Count
    inputs: list[str]
    window: list[Doubles]
    trained: Count

    def __init__(self, estimator: Any, dim: int, names: Sequence[str] | None = None) -> None:
        if isinstance(estimator, type):
            raise InputError(f"give an instance, such as {estimator.__name__}(), and not the class")
        self._estimator = estimator = copy.deepcopy(estimator)
        settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
        for name, value in settings.items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: 0})
        self.model, self.rounds = CostModel(dim, names), 0
        self.inputs, self.window, self.trained = [], [], 0
        self._fit: _Fit | None = None

    def check(self) -> None:
        """Refuse rows that do not fit the inputs, and forget the fit."""
        require(self.trained <= len(self.window), "it was trained on rounds that are missing")
        for rows in self.window:
            fits = rows.ndim == 2 and rows.size and rows.shape[1] <= 1 + len(self.inputs)
            require(fits and not (np.abs(rows) > MAX_COST).any(), "a row is damaged")
            require(not np.isnan(rows[:, 0]).any(), "a target is missing")
        self._fit = None

    def predict(self, *, time: Any = None, context: Any = None) -> Vector:
        """Return the forecast: zero before any costs, and a moving average before the first fit."""
        occasion, costs = self.model.occasion(self.rounds, time, context), self.model.costs
        if costs is None:
            return np.zeros(self.model.dim)
        forecast, scales = _bases_and_scales(costs)
        if self.trained:
            fit = self._fit = self._fit or self._fitted()
            known = self._describe(occasion, costs, np.arange(self.model.dim))
            table = _table(known, self.inputs[: fit.centres.size], self.model.dim)
            said = np.asarray(fit.estimator.predict(_standardised(table, fit)), dtype=np.float64)
            if said.size != forecast.size or not np.isfinite(said).all():
                raise InputError(f"{self._estimator!r} must predict one finite number for each row")
            forecast += scales * np.clip(said.ravel(), -1e6, 1e6)
        least, most = (
            -MAX_COST * bool(costs.signs & NEGATIVE),
            MAX_COST * bool(costs.signs & POSITIVE),
        )
        return np.clip(forecast * costs.unit, least, most)

    def observe(self, costs: Any, *, time: Any = None, context: Any = None) -> None:
        """Take in a round, whose masked costs were not seen. Any new fit waits for `predict`."""
        model = self.model
        values, unseen = read_costs(costs, model.dim, "the costs", model.names)
        occasion = model.occasion(self.rounds, time, context)
        after = self.but(model=model.after(values, occasion, unseen), rounds=self.rounds + 1)
        old, new = model.costs, after.model.costs
        if (
            old is not None
            and new is not None
            and new.rounds > old.rounds
            and old.exponent is not None
        ):
            seen = np.arange(model.dim) if unseen is None else np.flatnonzero(~unseen)
            if seen.size > _ROWS_A_ROUND:
                seen = np.random.default_rng(self.rounds).choice(seen, _ROWS_A_ROUND, replace=False)
            targets = old.deviations(values)[seen] / _bases_and_scales(new)[1][seen]
            after = after._with_rows(targets, self._describe(occasion, old, seen))
        self.__dict__ = after.__dict__

    def grown(self, names: Sequence[str] | None, nominal: Vector) -> "Regressor":
        """Return the regressor with more coordinates, as `CostModel.grown` does."""
        return self.but(model=self.model.grown(names, nominal))

    def _describe(self, occasion: Occasion, costs: Track, which: Indices) -> dict[str, Any]:
        """Return the inputs for the coordinates `which`: each is one number, or one for each."""
        bases, scales = (each[which] for each in _bases_and_scales(costs))
        known: dict[str, Any] = {"coordinate": which, "base": bases, "scale": scales}
        reading = self.model.sources.read(occasion, costs, None)
        rows = [
            *(costs.rows[:3, which] - bases),
            *(row[which] for block in reading.said.blocks for row in block),
        ]
        for name, row in zip(reading.names, rows, strict=True):
            if not name.startswith(REGRESSION):
                known[name] = row / scales
        if occasion.minute is not None:
            known["clock"] = occasion.minute % MINUTES_A_DAY
            known |= {f"calendar {i}": x for i, x in enumerate(calendar_inputs(occasion.minute))}
        for name in sorted(occasion.vectors):
            vector = occasion.vectors[name]
            known |= {f"vector {name}": vector[which], f"mean {name}": np.nanmean(vector)}
        known |= {f"number {name}": value for name, value in sorted(occasion.numbers.items())}
        return known | {f"{_CATEGORY}{pair}": 1.0 for pair in sorted(occasion.categories.items())}

    def _with_rows(self, targets: Doubles, known: dict[str, Any]) -> "Regressor":
        inputs = list(dict.fromkeys([*self.inputs, *known]))[:_MAX_INPUTS]
        rows = [np.clip(targets, -_LIMIT, _LIMIT), _table(known, inputs, targets.size)]
        after = self.but(inputs=inputs, window=[*self.window, np.column_stack(rows)])
        counts = np.cumsum(list(map(len, after.window)))
        used = counts[self.trained - 1] if self.trained else 0
        ready = counts.size >= _FIRST_ROUNDS and counts[-1] >= _FIRST_ROWS
        fresh = counts[-1] - used >= _RENEWAL * used or counts.size >= (1 + _RENEWAL) * _MAX_ROUNDS
        if not (ready and fresh):
            return after
        first = max(int(np.searchsorted(counts, counts[-1] - _MAX_ROWS)), counts.size - _MAX_ROUNDS)
        return after.but(window=after.window[first:], trained=counts.size - first, _fit=None)

    def _fitted(self) -> _Fit:
        rounds = self.window[: self.trained]
        width = max(rows.shape[1] for rows in rounds)
        rows = np.concatenate([widened(each, width, np.nan) for each in rounds])
        table = rows[:, 1:]
        flags = [name.startswith(_CATEGORY) for name in self.inputs[: width - 1]]
        table[:, flags] = np.nan_to_num(table[:, flags])
        known = np.ma.masked_invalid(table)
        centres, widths = known.mean(axis=0).filled(0.0), known.std(axis=0).filled(0.0)
        # An input that never varied says nothing, and is always given as zero.
        widths[widths <= 1e-9 * np.abs(centres)] = np.inf
        fit = _Fit(copy.deepcopy(self._estimator), centres, widths)
        fit.estimator.fit(_standardised(table, fit), rows[:, 0].copy())
        return fit


def _bases_and_scales(costs: Track) -> tuple[Doubles, Doubles]:
    medium, slow, spreads = costs.rows[[MEDIUM, SLOW, SPREAD]].astype(np.float64)
    return (medium + slow) / 2, (spreads + costs.spread) / 2


def _table(known: dict[str, Any], inputs: list[str], count: int) -> Doubles:
    table = np.empty((count, len(inputs)))
    for place, name in enumerate(inputs):
        table[:, place] = known.get(name, 0.0 if name.startswith(_CATEGORY) else np.nan)
    return table


def _standardised(table: Doubles, fit: _Fit) -> Doubles:
    reach = _LIMIT * fit.widths
    return np.nan_to_num(np.clip(table - fit.centres, -reach, reach) / fit.widths)
