"""A whole round of routing, in units of one SciPy Dijkstra call on the same graph."""

import time
from collections import Counter
from functools import partial

import numpy as np
import pytest

import ftpl
from bench.loops import SOLVERS, plain_loop, scipy_solver
from bench.roads import ROUNDS, city, rounds_of, steady_traffic, unit_of, zone_trips
from ftpl.learners.leaders.default import DISCOUNTS
from problems.routing import jam_the_leader, simulate_traffic

CITIES = ["chicago-regional", "sydney"]
TRIPS = 10
LEARNERS = {
    "AdaFTPL": ftpl.AdaFTPL,
    "default": ftpl.learner,
    "semi-bandit default": partial(ftpl.learner, feedback="semi"),
}
TARGETS = {
    ("steady", "AdaFTPL"): 1 / 15,
    ("steady", "default"): 1 / 4,
    ("steady", "semi-bandit default"): 1 / 4,
    ("drifting", "default"): 1,
    ("adversarial", "default"): 1,
}


def add_up(costs):
    total = np.zeros(costs.shape[1])
    for row in costs:
        total += row


@pytest.mark.parametrize("traffic", ["steady", "drifting", "adversarial"])
@pytest.mark.parametrize("name", CITIES)
def test_a_round(data, benchmark, ratio, name, traffic):
    network, seconds = city(data, name), Counter()
    if traffic == "steady":
        usual = steady_traffic(network)
    else:
        effects = {} if traffic == "drifting" else {"effects": ["congestion"]}
        usual = np.array(list(simulate_traffic(network, ROUNDS, **effects)))
    trips = zone_trips(network, TRIPS)
    for make in LEARNERS.values():
        rounds_of(make(trips[0], seed=0), usual[:20])

    def timed(label, count, work):
        start = time.perf_counter()
        work()
        seconds[label] += (time.perf_counter() - start) / count

    def one_trip():
        trip = trips.pop()
        costs = np.array(list(jam_the_leader(trip, usual))) if traffic == "adversarial" else usual
        timed("unit", 20, unit_of(trip, costs[0]))
        timed("adding one cost vector", ROUNDS, partial(add_up, costs))
        for label, make in LEARNERS.items():
            learner = make(trip, seed=0)
            timed(label, ROUNDS, partial(rounds_of, learner, costs))
            if label == "default":
                sums = costs.sum(axis=0)
                assert learner.best_fixed == pytest.approx(sums[scipy_solver(trip)(sums)].sum())

    benchmark.pedantic(one_trip, rounds=TRIPS)
    unit = seconds.pop("unit")
    for label, spent in seconds.items():
        of = f"a SciPy Dijkstra ({unit / TRIPS * 1e6:.0f} us)"
        ratio(f"{name}, {traffic}: {label}", spent / unit, of, TARGETS.get((traffic, label)))


@pytest.mark.parametrize("peer", SOLVERS)
@pytest.mark.parametrize("name", CITIES)
def test_the_same_rules_as_plain_loops(data, race, ratio, name, peer):
    """A plain loop's rounds all cost alike, so a few are timed against a whole run of ours."""
    network, few = city(data, name), 16
    trips, costs = zone_trips(network, 4), steady_traffic(network)
    solvers = [SOLVERS[peer](trip) for trip in trips]
    for trip, solve in zip(trips, solvers, strict=True):
        assert sorted(solve(costs[0])) == sorted(trip.solve(costs[0]).indices)
    totals = {}

    def theirs(label, discounts):
        totals[label] = sum(plain_loop(s, network.nominal, costs[:few], discounts) for s in solvers)

    def ours(label, rounds):
        return sum(rounds_of(LEARNERS[label](trip, seed=0), costs[:rounds]) for trip in trips)

    contenders = {}
    for label, discounts in (("AdaFTPL", ()), ("default", DISCOUNTS)):
        contenders[f"{peer} {label}"] = partial(theirs, label, discounts)
        contenders[label] = partial(ours, label, ROUNDS)
    ours("default", few)
    seconds = race(turns=1, **contenders)
    for label, total in totals.items():
        assert total == pytest.approx(ours(label, few), rel=0.02)
        speedup = (seconds[f"{peer} {label}"] / few) / (seconds[label] / ROUNDS)
        ratio(f"{name}: {label} as a plain {peer} loop", speedup, "our round")
