"""The Littlestone dimension against its definition, and the classifiers on real votes."""

from functools import cache

import numpy as np
import pytest

from oracles import Hypotheses
from problems.classification import classify


def memoised_dimension(table):
    """The recursion of the definition, on integer bitsets and with every result kept."""
    rows = np.unique(table, axis=0)
    columns = [sum(1 << int(h) for h in np.flatnonzero(column)) for column in rows.T]

    @cache
    def dimension(space):
        best = 0
        for column in columns:
            plus = space & column
            if plus and plus != space:
                best = max(best, 1 + min(dimension(plus), dimension(space ^ plus)))
        return best

    return dimension((1 << len(rows)) - 1)


def test_littlestone_dimension(race, ratio):
    tables = np.random.default_rng(0).random((10, 60, 12)) < 0.5

    def ours():
        return [Hypotheses(table).littlestone_dimension() for table in tables]

    def plain():
        return [memoised_dimension(table) for table in tables]

    assert ours() == plain()
    seconds = race(ours=ours, plain=plain)
    ratio(
        "Littlestone dimension, 60 random hypotheses on 12 points",
        seconds["plain"] / seconds["ours"],
        "memoised recursion's time / ours, building the class included",
        at_least=50,
    )


def test_thresholds(figure):
    dimension = Hypotheses.thresholds(1023).littlestone_dimension()
    assert dimension == 10
    figure("1,024 thresholds", dimension, "Littlestone dimension, default budget", form="d")


@pytest.mark.parametrize("learner", ["majority", "agnostic", "ftpl", "adaftpl"])
def test_house_votes(data, figure, learner):
    path = data / "classification/house-votes-84/house-votes-84.data"
    runs = [classify(path, "Class", learner=learner, seed=seed) for seed in range(20)]
    assert {run.best_fixed for run in runs} == {19}
    most = 19 + np.mean([run.bound for run in runs])
    figure(
        f"house-votes-84, stumps, {learner}",
        np.mean([run.mistakes for run in runs]),
        "mistakes in 435 rows over 20 seeds; the best stump makes 19",
        at_most=most if most < 435 else None,
        form=".1f",
    )
