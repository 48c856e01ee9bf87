"""`ftpl.learner`: the learner to use when you have no reason to pick another."""

from typing import Any

from numpy.typing import ArrayLike

from ftpl.inputs import Seed
from ftpl.learners.base import Learner
from ftpl.learners.leaders.default import DefaultLearner


def learner(
    oracle: Any,
    *,
    dim: int | None = None,
    nominal: ArrayLike | None = None,
    maximize: bool = False,
    period: int | None = None,
    switching_cost: float = 0.0,
    max_calls: int | None = None,
    seed: Seed = None,
) -> Learner:
    """Build the default learner."""
    return DefaultLearner(
        oracle,
        dim=dim,
        nominal=nominal,
        maximize=maximize,
        period=period,
        switching_cost=switching_cost,
        max_calls=max_calls,
        seed=seed,
    )
