"""Exp3 against River's."""

import math

import numpy as np
import pytest

import ftpl

ROUNDS, ARMS = 20_000, 100


def test_exp3_against_river(race, ratio, figure):
    bandit = pytest.importorskip("river.bandit")
    means = np.append(0.9, np.full(ARMS - 1, 0.3))
    rewards = (1.0 * (np.random.default_rng(0).random((ROUNDS, ARMS)) < means)).tolist()
    best = sum(row[0] for row in rewards)

    def peer():
        # River's is the form that mixes in uniform draws, and this is that form's tuned share.
        gamma = math.sqrt(ARMS * math.log(ARMS) / ((math.e - 1) * ROUNDS))
        policy, arms, total = bandit.Exp3(gamma, seed=0), list(range(ARMS)), 0.0
        for row in rewards:
            arm = policy.pull(arms)
            policy.update(arm, row[arm])
            total += row[arm]
        return total, max(policy._weights, key=policy._weights.get)

    def ours():
        learner = ftpl.Exp3(ARMS, horizon=ROUNDS, maximize=True, seed=0)
        for row in rewards:
            learner.observe(row[learner.decide().indices[0]])
        return learner.total, learner.probabilities.argmax()

    # The two draw differently, so what they must agree on is the best arm.
    for name, (total, favourite) in {"ftpl": ours(), "River": peer()}.items():
        assert favourite == 0
        figure(f"Exp3, 100 simulated arms, {name}", best - total, "regret of one run", form=",.0f")
    seconds = race(turns=5, peer=peer, ours=ours)
    ratio(
        "Exp3, 100 arms", seconds["peer"] / seconds["ours"], "times faster than River", at_least=2
    )
