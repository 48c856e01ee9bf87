"""Products and norms of vectors."""

import math

import numpy as np

from ftpl.support.compiled import kernel, summing_kernel
from ftpl.support.inputs import Vector


@summing_kernel
def dot(a: Vector, b: Vector) -> float:
    """Return a @ b. BLAS shares long vectors among threads, which stall on a busy machine."""
    total = 0.0
    for i in range(a.size):
        total += a[i] * b[i]
    return total


@kernel
def sum_of(vector: Vector) -> float:
    """Add in order. In a kernel, `vector.sum()` rounds as the first kernel that used it does."""
    total = 0.0
    for value in vector:
        total += value
    return total


def length(vector: Vector, order: float = 2.0) -> float:
    """Return a norm, even of a vector whose squares would overflow or vanish."""
    if order == 2.0 and 1e-280 < (squares := dot(vector, vector)) < math.inf:
        return math.sqrt(squares)
    peak = float(np.abs(vector).max())
    return peak and peak * float(np.linalg.norm(vector / peak, order))


def frozen(vector: Vector) -> Vector:
    """Return a read-only copy without -0.0."""
    vector = vector + 0.0
    vector.setflags(write=False)
    return vector
