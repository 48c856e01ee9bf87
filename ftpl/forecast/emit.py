"""Writing a forecast, in a pass of its own or within the one that updates a track."""

from typing import Any

import numpy as np

from ftpl.contract.floor import ROUNDING
from ftpl.contract.passes import least_ratios, track_lows
from ftpl.contract.sums import Sum
from ftpl.forecast.frozen import LARGEST, Doubles, Singles
from ftpl.forecast.rows import FAST, LAST, MEDIUM, NEGATIVE, ODD, POSITIVE, means_at
from ftpl.support.compiled import inline, lean_kernel
from ftpl.support.inputs import MAX_COST
from ftpl.support.lanes import WIDTH, At, doubles, fold, greater, lesser, load, singles, store

# A forecast may fall below all of a coordinate's rows by this share, and by that many slacks.
# So the wild swings of a prohibitive cost never make it look like a bargain.
_FALL = 0.5
# Between these, single precision gives a ratio to the floor accurately.
_LEAST_RATIO, _LARGEST_RATIO = 1e-6, 1e6
_NOT_FOUND = np.full(2, -1.0)


class Order:
    """A forecast to be written: the blend of a track's rows, kept between them, plus any `extra`.

    It has only the `signs` that are allowed. The kernels take `terms`.
    """

    __slots__ = ("_forecast", "_found", "terms")

    def __init__(
        self, forecast: Sum, weights: Doubles, extra: Singles, slack: float, signs: int, unit: float
    ) -> None:
        # The kernel leaves here the forecast's largest size, and its ratio to the floor.
        self._forecast, self._found = forecast, _NOT_FOUND.copy()
        floor, lows, out = forecast.inverse_floor(), forecast.lows, forecast.values
        self.terms = weights, extra, slack, signs, unit, floor, lows, out, self._found

    def result(self) -> Sum | None:
        """Return the forecast, or None if no kernel has written it."""
        forecast, (peak, ratio) = self._forecast, self._found.tolist()
        forecast.blank, forecast.ratio = not peak, ratio / ROUNDING
        if peak >= 0 and forecast.wants_floor:
            forecast.renew_floor()
        return forecast if peak >= 0 else None


@inline
def begin(terms: Any) -> tuple[Any, Any]:
    """Return what all the coordinates share, and the measures of an empty forecast."""
    weights, _, slack, signs, unit = terms[:5]
    limit = min(LARGEST, 0.999999 * MAX_COST / unit)
    shared = (
        weights[LAST], weights[FAST], weights[MEDIUM], ODD * slack,
        -limit if signs & NEGATIVE else 0.0, limit if signs & POSITIVE else 0.0,
    )  # fmt: skip
    return shared, (singles(0.0), singles(_LARGEST_RATIO))


@inline
def write(terms: Any, shared: Any, means: Any, at: At, measures: Any) -> Any:
    """Write some lanes of the forecast from the four `means`, and return the measures with them."""
    _, extra, _, _, unit, inverse_floor, lows, out, _ = terms
    of_last, of_fast, of_medium, reach, least, most = shared
    last, fast, medium, slow = means
    peaks, ratios = measures
    base, low = 0.5 * (medium + slow), lesser(lesser(last, fast), lesser(medium, slow))
    value = base + of_last * (last - base) + of_fast * (fast - base) + of_medium * (medium - base)
    value = lesser(greater(value, low), greater(greater(last, fast), greater(medium, slow)))
    if extra.size:
        value = greater(value + load(extra, at), low - _FALL * abs(low) - reach)
    value = lesser(greater(value, least), most)
    store(doubles(value) * unit, out, at)
    if lows.size:
        track_lows(value * unit, lows, at)
        ratios = least_ratios(value * unit, load(inverse_floor, at), at, ratios)
    return greater(abs(value), peaks), ratios


@inline
def finish(terms: Any, measures: Any) -> None:
    """Report the measures of the whole forecast."""
    unit, found, ratio = terms[4], terms[8], fold(measures[1])[1]
    found[0] = fold(measures[0])[2]
    found[1] = ratio if ratio > _LEAST_RATIO and 1e-30 < unit < 1e30 else 0.0


@lean_kernel
def emit(rows: Singles, terms: Any) -> None:
    """Carry out an order."""
    shared, measures = begin(terms)
    for start in range(0, rows.shape[1], WIDTH):
        at = start, rows.shape[1]
        measures = write(terms, shared, means_at(rows, at), at, measures)
    finish(terms, measures)
