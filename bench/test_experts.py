"""Hedge against the noregret package, and the combination of real forecasts."""

import numpy as np
import pandas as pd
import pytest

import ftpl
from problems.experts import combine

ROUNDS, EXPERTS, RATE = 10_000, 100, 0.05


def test_hedge_against_noregret(race, ratio):
    minimizers = pytest.importorskip("noregret.regret_minimizers")
    losses = np.random.default_rng(0).random((ROUNDS, EXPERTS))
    utilities = -losses

    def peer():
        # In this mode it keeps no history, which is its quickest. It does not draw an expert.
        learner = minimizers.MultiplicativeWeightsUpdate(EXPERTS, RATE, is_time_symmetric=True)
        for row in utilities:
            learner.next_strategy()
            learner.observe_utility(row)
        return learner.next_strategy()

    def rounds():
        learner = ftpl.Hedge(EXPERTS, rate=RATE, seed=0)
        for row in losses:
            learner.decide()
            learner.observe(row)
        return learner.probabilities

    def table():
        learner = ftpl.Hedge(EXPERTS, rate=RATE, seed=0)
        ftpl.play(learner, losses)
        return learner.probabilities

    np.testing.assert_allclose(rounds(), peer(), rtol=1e-9)
    np.testing.assert_array_equal(table(), rounds())
    seconds = race(turns=9, peer=peer, rounds=rounds, table=table)
    of = "times faster than noregret"
    ratio("Hedge, 100 experts, by round", seconds["peer"] / seconds["rounds"], of, at_least=2)
    ratio("Hedge, 100 experts, whole table", seconds["peer"] / seconds["table"], of, at_least=20)


def test_electric_load(data, figure):
    folder = data / "experts" / "electric-load"
    result = combine(pd.read_csv(folder / "experts.csv"), pd.read_csv(folder / "targets.csv"))
    summary = result.summary()
    assert summary["best_expert"]["rmse"] == pytest.approx(1479.80, abs=0.005)
    figure("Electric load, combination", result.rmse, "RMSE", at_most=1460, form=",.1f")
    for rival in ("best_expert", "average", "best_mix"):
        case = f"Electric load, {rival.replace('_', ' ')}"
        figure(case, summary[rival]["rmse"], "RMSE", form=",.1f")


@pytest.mark.parametrize("loss", ["squared", "log"])
def test_tennis_bookmakers(data, figure, loss):
    table = np.loadtxt(data / "experts" / "tennis-bookmakers" / "tennis1.txt.gz")
    summary = combine(table[:, 3::2], table[:, 1], loss=loss).summary()
    assert summary["rounds"] == 10_087
    rivals = {rival: summary[rival] for rival in ("best_expert", "average", "best_mix")}
    for name, score in ({"combination": summary} | rivals).items():
        total = score["mean_loss"] * summary["rounds"]
        figure(f"Tennis, {name.replace('_', ' ')}", total, f"total {loss} loss", form=",.2f")
