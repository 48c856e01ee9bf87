import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import ftpl

VERTICES = np.array([[0, 0, 0], [1, -2, 0], [0.5, 1, 1], [-1, 0, 3]])


def cheapest_vertex(costs):
    return VERTICES[(VERTICES @ costs).argmin()]


def test_the_worked_example():
    result = ftpl.play(ftpl.FTL(ftpl.Simplex(2)), [[0.5, 0], [0, 1], [1, 0], [0, 1]])
    assert (result.total, result.regret, result.bound) == (3.5, 2.0, None)


@given(arrays(float, st.tuples(st.integers(1, 30), st.just(3)), elements=st.integers(-5, 5)))
def test_be_the_leader(costs):
    learner, leaders = ftpl.FTL(cheapest_vertex, dim=3), []
    for row in costs:
        leaders.append(learner.decide().x)
        learner.observe(row)
    now, after = np.array(leaders), np.array([*leaders[1:], learner.decide().x])
    assert learner.best_fixed == (VERTICES @ costs.sum(axis=0)).min()
    assert (costs * after).sum() <= learner.best_fixed
    assert learner.regret == (costs.cumsum(axis=0) * (now - after)).sum()


@pytest.mark.parametrize("rounds", [100, 1000])
def test_regret_is_linear_when_costs_alternate(zigzag, rounds):
    assert ftpl.play(ftpl.FTL(ftpl.Simplex(2)), zigzag(rounds)).regret == rounds / 2


def test_nominal_costs_decide_until_a_cost_is_seen():
    learner = ftpl.FTL(ftpl.Simplex(3), nominal=[3, 2, 1])
    assert ftpl.play(learner, np.zeros((3, 3))).switches == 0
    assert learner.decide().indices.tolist() == [2]
