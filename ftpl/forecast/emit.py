"""Writing a forecast, in a pass of its own or within the one that updates a track."""

from typing import Any

from ftpl.contract.floor import ROUNDING
from ftpl.contract.passes import least_ratios, track_lows
from ftpl.contract.sums import Sum
from ftpl.forecast.frozen import LARGEST, Doubles, Singles
from ftpl.forecast.rows import FAST, LAST, MEDIUM, NEGATIVE, ODD, POSITIVE, means_at
from ftpl.support.compiled import inline, kernel
from ftpl.support.inputs import MAX_COST
from ftpl.support.lanes import WIDTH, At, doubles, fold, greater, lesser, load, singles, store

# A forecast may fall below all of a coordinate's rows by this share, and by that many slacks.
# So the wild swings of a prohibitive cost never make it look like a bargain.
_FALL = 0.5
# Between these, single precision gives a ratio to the floor accurately.
_LEAST_RATIO, _LARGEST_RATIO = 1e-6, 1e6


class Order:
    """A forecast to be written: the blend of a track's rows, kept between them, plus any `extra`.

    The blend's are the first row of `weights`, and the forecast has only the `signs` that are
    allowed. The kernels take `terms`.
    """

    __slots__ = ("_forecast", "terms", "written")

    def __init__(
        self, forecast: Sum, weights: Doubles, extra: Singles, slack: float, signs: int, unit: float
    ) -> None:
        floor, lows, out = forecast.inverse_floor(), forecast.lows, forecast.values
        self.terms = weights, extra, slack, signs, unit, floor, lows, out
        self._forecast = forecast
        self.written: Sum | None = None

    def done(self, blank: bool, ratio: float) -> Sum:
        """Return the forecast, given what the kernel that wrote it has found."""
        self.written = forecast = self._forecast
        forecast.blank, forecast.ratio = blank, ratio / ROUNDING
        if forecast.wants_floor:
            forecast.renew_floor()
        return forecast


@inline
def begin(terms: Any) -> tuple[Any, Any]:
    """Return what all the coordinates share, and the measures of an empty forecast."""
    weights, _, slack, signs, unit = terms[:5]
    limit = min(LARGEST, 0.999999 * MAX_COST / unit)
    shared = (
        weights[0, LAST], weights[0, FAST], weights[0, MEDIUM], ODD * slack,
        -limit if signs & NEGATIVE else 0.0, limit if signs & POSITIVE else 0.0,
    )  # fmt: skip
    return shared, (singles(0.0), singles(_LARGEST_RATIO))


@inline
def write(terms: Any, shared: Any, means: Any, at: At, measures: Any) -> Any:
    """Write some lanes of the forecast from the four `means`, and return the measures with them."""
    _, extra, _, _, unit, inverse_floor, lows, out = terms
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
def finish(terms: Any, measures: Any) -> tuple[bool, float]:
    """Return whether the whole forecast is zero, and its ratio to the floor."""
    unit, ratio = terms[4], fold(measures[1])[1]
    accurate = ratio > _LEAST_RATIO and 1e-30 < unit < 1e30
    return fold(measures[0])[2] == 0.0, ratio if accurate else 0.0


@kernel
def emit(rows: Singles, terms: Any) -> tuple[bool, float]:
    """Carry out an order, and return what `finish` does."""
    shared, measures = begin(terms)
    for start in range(0, rows.shape[1], WIDTH):
        at = start, rows.shape[1]
        measures = write(terms, shared, means_at(rows, at), at, measures)
    return finish(terms, measures)
