"""Cost above the best fixed routes, on the real series and on simulated Chicago Sketch."""

from functools import cache, partial

import numpy as np
import pytest

import ftpl
from bench.roads import zone_trips
from oracles import Graph, ShortestPath
from problems.routing import read_network, read_trips

SERIES = {"england-srn": 0.001, "manhattan-hourly": 0.007, "seattle-latency": -0.32}
SEEDS = range(3)
BEST = "best fixed routes"


@cache
def series(data, name):
    """The 30 trips, with no nominal costs; the costs; and the nominal costs."""
    folder = data / "traffic" / name / "ready"
    network = read_network(folder / "edges.csv")
    costs = np.array([row.costs for row in network.cost_table(next(folder.glob("costs.*")))])
    pairs = read_trips(folder / "trips.csv", network)
    return [ShortestPath(network.graph, *pair) for pair in pairs], costs, network.nominal


def runs(make, trips, costs, seeds=SEEDS, **options):
    return [ftpl.play(make(trip, seed=seed), costs, **options) for seed in seeds for trip in trips]


def excess(results):
    return sum(r.regret for r in results) / sum(r.best_fixed for r in results)


def textbook(costs, trip, seed):
    """Tuned with hindsight, taking twice the longer of two extreme routes for the diameter."""
    edges = max(trip.solve(row).indices.size for row in (costs.min(axis=0), costs.max(axis=0)))
    limits = {"cost_norm": costs.sum(axis=1).max(), "loss_bound": edges * costs.max()}
    return ftpl.FTPL.textbook(trip, horizon=len(costs), diameter=2 * edges, seed=seed, **limits)


@pytest.mark.parametrize("name", SERIES)
def test_full_feedback(data, figure, name):
    trips, costs, _ = series(data, name)
    default = runs(ftpl.learner, trips, costs)
    assert all(result.regret <= result.bound for result in default)
    figure(f"{name}: default", excess(default), BEST, at_most=SERIES[name])
    others = {"AdaFTPL": ftpl.AdaFTPL, "FTL": ftpl.FTL, "FTRL": ftpl.FTRL}
    for label, make in (others | {"textbook FTPL": partial(textbook, costs)}).items():
        figure(f"{name}: {label}", excess(runs(make, trips, costs, [0])), BEST)
    for calls in (1, 3):
        capped = runs(partial(ftpl.learner, max_calls=calls), trips, costs)
        figure(f"{name}: default, max_calls={calls}", excess(capped), BEST)


@pytest.mark.parametrize("name", SERIES)
def test_partial_feedback(data, figure, name):
    trips, costs, nominal = series(data, name)
    makers = {
        "semi-bandit default": partial(ftpl.learner, feedback="semi", nominal=nominal),
        "CombUCB": ftpl.CombUCB,
        "resampling": partial(ftpl.GeometricResampling, horizon=len(costs), max_cost=costs.max()),
        "bandit default": partial(ftpl.learner, feedback="bandit", nominal=nominal),
    }
    for label, make in makers.items():
        results = runs(make, trips, costs, [0])
        assert all(result.rounds == len(costs) for result in results)
        figure(f"{name}: {label}", excess(results), BEST)
    usual = sum(trip.solve(nominal).cost(costs.sum(axis=0)) for trip in trips)
    figure(f"{name}: nominal routes", usual / sum(r.best_fixed for r in results) - 1, BEST)


@pytest.mark.parametrize("spoilt", [2, 21])
def test_one_enormous_round(data, figure, spoilt):
    trips, costs, _ = series(data, "seattle-latency")
    others, costs = np.delete(costs, spoilt - 1, axis=0).sum(axis=0), costs.copy()
    costs[spoilt - 1] *= 1e6
    paid = sum(np.delete(r.losses, spoilt - 1).sum() for r in runs(ftpl.learner, trips, costs))
    best = len(SEEDS) * sum(trip.solve(others).cost(others) for trip in trips)
    assert paid > 0
    figure(f"seattle-latency, round {spoilt} times 1e6: others", paid / best - 1, BEST, -0.28)


def test_two_alternating_routes(figure):
    costs = np.array([[0.5, 0]] + [[0, 1], [1, 0]] * 1000)[:2000]
    trips = [ShortestPath(Graph([0, 0], [1, 1]), 0, 1)]
    assert excess(runs(ftpl.FTL, trips, costs, [0])) > 0.99
    default = excess(runs(ftpl.learner, trips, costs, range(100)))
    figure("two alternating routes: default", default, BEST, at_most=0.05)


def test_switching_costs(data, figure):
    trips, costs, _ = series(data, "seattle-latency")
    sums, paid, best = costs.sum(axis=0), 0, 0
    for trip in trips:
        charge = trip.solve(sums).cost(sums) / len(costs) / 2
        for result in runs(partial(ftpl.learner, switching_cost=charge), [trip], costs):
            paid, best = paid + result.total + charge * result.switches, best + result.best_fixed
    assert paid > 0
    figure("seattle-latency: default, with switching charges", paid / best - 1, BEST, -0.21)


def test_perfect_hints(data, figure):
    trips, costs, _ = series(data, "seattle-latency")
    paid = sum(r.total for r in runs(ftpl.learner, trips, costs, hints=costs)) / len(SEEDS)
    least = sum(trip.solve(row).cost(row) for trip in trips for row in costs)
    assert paid >= least
    figure("seattle-latency: default, perfect hints", paid / least - 1, "each round's best", 0.02)


def test_simulated_chicago_sketch(data, figure):
    """Three draws of the lasting congestion, each with ten trips of its own."""
    network = read_network(data / "networks" / "chicago-sketch")
    semi, bandit, usual = [], [], 0
    for seed in SEEDS:
        rng, dim = np.random.default_rng(seed), network.graph.dim
        costs = network.nominal * (1 + rng.gamma(1, 0.5, dim) * rng.gamma(4, 0.25, (2000, dim)))
        trips = zone_trips(network, 10, seed)
        semi += runs(partial(ftpl.learner, feedback="semi"), trips, costs, [seed])
        bandit += runs(partial(ftpl.learner, feedback="bandit"), trips, costs, [seed])
        usual += sum(trip.solve(network.nominal).cost(costs.sum(axis=0)) for trip in trips)
    nominal = usual / sum(result.best_fixed for result in semi) - 1
    assert nominal > 0
    figure("simulated Chicago Sketch: nominal routes", nominal, BEST)
    figure("simulated Chicago Sketch: semi-bandit default", excess(semi), BEST, at_most=0.005)
    share = excess(bandit) / nominal
    figure("simulated Chicago Sketch: bandit default", share, "nominal excess", 0.25, form=".2f")
