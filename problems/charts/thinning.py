"""Long series as means over runs of rows, so that a picture has few enough points."""

import numpy as np

from ftpl.support.inputs import Indices, Vector


def run_starts(rows: int, most: int) -> Indices:
    """Return the first row of each of at most `most` equal runs."""
    return np.arange(0, rows, -(-rows // most))


def run_means(values: Vector, most: int) -> Vector:
    """Average the rows of `values` over at most `most` equal runs, passing over NaN.

    >>> run_means(np.array([1, 3, np.nan, 5, 7]), 3)
    array([2., 5., 7.])
    """
    starts, known = run_starts(len(values), most), ~np.isnan(values)
    counts = np.add.reduceat(known, starts, dtype=np.float64)
    return np.add.reduceat(np.where(known, values, 0), starts) / np.where(counts, counts, np.nan)
