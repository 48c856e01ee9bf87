"""What a learner adds around a user's own function."""

import math

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import ftpl

COSTS = np.random.default_rng(0).random((5000, 100))


def ten_cheapest(costs):
    x = np.zeros(100)
    x[np.argpartition(costs, 10)[:10]] = 1
    return x


def assignment(costs):
    x = np.zeros((10, 10))
    x[linear_sum_assignment(costs.reshape(10, 10))] = 1
    return x.ravel()


@pytest.mark.parametrize("solve", [ten_cheapest, assignment])
def test_adaftpl_around_a_function(race, ratio, solve):
    totals = {}

    def plain():
        rng, sums, widths, tilt = np.random.default_rng(1), np.zeros(100), np.ones(100), 10.0
        k, gaps, total = ((1 + 1 / tilt) * math.log1p(tilt) - 1) * 10, 0.0, 0.0
        for row in COSTS:
            query = sums + gaps / k * widths * np.log1p(tilt * rng.random(100))
            x = solve(query)
            query += row
            sums += row
            gaps += max(0.0, query @ (x - solve(query)))
            total += row @ x
        totals["plain"] = total

    def ours():
        learner = ftpl.AdaFTPL(solve, nominal=np.ones(100), seed=0)
        for row in COSTS:
            learner.decide()
            learner.observe(row)
        totals["ours"] = learner.total

    ours()
    seconds = race(turns=15, plain=plain, ours=ours)
    assert totals["ours"] == pytest.approx(totals["plain"], rel=0.01)
    added = seconds["ours"] / seconds["plain"] - 1
    ratio(f"AdaFTPL around {solve.__name__}: time added", added, "a plain NumPy loop", at_most=0.5)
