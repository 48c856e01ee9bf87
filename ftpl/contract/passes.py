"""The loops over every coordinate of a sum, each made once a round."""

import math

import numpy as np
from numpy.typing import NDArray

from ftpl.support.compiled import inline, kernel
from ftpl.support.hardware import CACHE_LINE, prefetch
from ftpl.support.inputs import Vector
from ftpl.support.lanes import (
    WIDTH,
    At,
    Number,
    doubles,
    fold,
    greater,
    inside,
    lesser,
    load,
    singles,
    store,
    stream,
    where,
)

Singles = NDArray[np.float32]

# A decaying sum is cut off here, because arithmetic on subnormal floats is very slow.
_TINY = 1e-300
# The share of its distance to the present mean by which a low rises each round.
_RECOVERY = 1 / 2000
# How many entries ahead to ask for a round's costs. Unlike our own arrays, they may be in no cache.
_FAR = 1024


@inline
def least_ratios(values: Number, inverse_floor: Number, at: At, least: Number) -> Number:
    """Return the `least` ratios to a floor so far, with those of `values`. 0 / 0 is left out."""
    return where(inside(at), lesser(abs(values * inverse_floor), least), least)


@inline
def track_lows(means: Number, lows: Singles, at: At) -> None:
    """Lower each low to its mean, or else raise it a little."""
    low = load(lows, at)
    store(lesser(low + _RECOVERY * (means - low), means), lows, at)


@kernel
def survey(
    costs: Vector,
    total: Vector,
    out: Vector,
    kept: Vector,
    inverse_widths: NDArray[np.floating],
    inverse_floor: Singles,
    aside: bool,
) -> tuple[float, float, float, float, float, float]:
    """Write `total + costs` to `out` and the costs to `kept`, and measure them on the way.

    Returns the least of zero and the costs, the l1 norm and the largest size (NaN if any is), those
    two of costs / widths, and the least ratio of `out` to the floor, if that is not empty.
    With `aside`, `kept` is written past the caches, which then hold more of the other arrays.
    """
    lowest = norms = peaks = relative_norms = relative_peaks = doubles(0.0)
    ratios = doubles(math.inf)
    streamed = costs.size - WIDTH if aside and kept.ctypes.data % CACHE_LINE == 0 else 0
    for start in range(0, costs.size, WIDTH):
        for line in range(0, WIDTH, CACHE_LINE // 8):
            prefetch(costs, start + _FAR + line)
        at = start, costs.size
        cost = load(costs, at)
        value, size = load(total, at) + cost, abs(cost)
        store(value, out, at)
        if start < streamed:
            stream(cost, kept, start)
        else:
            store(cost, kept, at)
        relative = size * doubles(load(inverse_widths, at))
        lowest, norms, peaks = lesser(cost, lowest), norms + size, greater(size, peaks)
        relative_norms, relative_peaks = (
            relative_norms + relative,
            greater(relative, relative_peaks),
        )
        if inverse_floor.size:
            ratios = least_ratios(value, doubles(load(inverse_floor, at)), at, ratios)
    norm, ratio = fold(norms)[0], fold(ratios)[1]
    return (
        fold(lowest)[1], norm, fold(peaks)[2] if norm == norm else norm,
        fold(relative_norms)[0], fold(relative_peaks)[2], ratio if ratio < math.inf else 0.0,
    )  # fmt: skip


@kernel
def accumulate(
    before: Vector,
    discount: float,
    costs: Vector,
    out: Vector,
    inverse_floor: Singles,
    lows: Singles,
    inverse_weight: float,
) -> tuple[bool, float]:
    """Write `discount * before + costs` to `out`, and track any lows of its mean.

    Returns whether it is all zero, and its ratio to the floor, if that is not empty.
    """
    peaks, ratios = doubles(0.0), doubles(math.inf)
    for start in range(0, out.size, WIDTH):
        at = start, out.size
        old = load(before, at)
        value = where(abs(old) > _TINY, discount * old, 0.0) + load(costs, at)
        store(value, out, at)
        peaks = greater(abs(value), peaks)
        if lows.size:
            track_lows(singles(value * inverse_weight), lows, at)
        if inverse_floor.size:
            ratios = least_ratios(value, doubles(load(inverse_floor, at)), at, ratios)
    ratio = fold(ratios)[1]
    return fold(peaks)[2] == 0.0, ratio if ratio < math.inf else 0.0
