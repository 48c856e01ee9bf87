import networkx as nx
import numpy as np
import pytest

import ftpl
from problems.routing import generate_city, jam_the_leader, simulate_traffic

CITY = generate_city(12)


def loads(effect, rounds):
    return np.array(list(simulate_traffic(CITY, rounds, effects=[effect]))) / CITY.nominal - 1


def likeness(a, b):
    return np.corrcoef(a.mean(axis=0), b.mean(axis=0))[0, 1]


@pytest.mark.parametrize("blocks", range(2, 20))
def test_a_city_is_in_one_piece(blocks):
    for seed in range(5):
        city = generate_city(blocks, seed=seed)
        graph = nx.DiGraph(list(zip(city.tails, city.heads, strict=True)))
        assert len(graph) == (blocks + 1) ** 2
        assert nx.is_strongly_connected(graph)


def test_congestion_lasts_and_regimes_change():
    lasting, changing = loads("congestion", 600), loads("regimes", 600)
    assert likeness(lasting[:50], lasting[-50:]) > 0.9
    assert (
        likeness(changing[:25], changing[25:50])
        > 0.9
        > 0.6
        > likeness(changing[:50], changing[-50:])
    )


def test_rush_hours_come_twice_a_day_in_different_places():
    hours = loads("rush", 240).reshape(10, 24, -1)
    level = hours.mean(axis=(0, 2))
    assert set(np.argsort(level)[-2:]) == {8, 17}
    assert level[1] < 0.01
    assert likeness(hours[:, 8], hours[:, 17]) < 0.6


def test_incidents_are_rare_and_last_a_while():
    blocked = loads("incidents", 500) > 0
    assert 0.005 < blocked.mean() < 0.02
    assert blocked[1:][blocked[:-1]].mean() > 0.8


def test_the_adversary_gives_the_leader_linear_regret():
    trip = CITY.shortest_path(0, 168)
    costs = np.array(list(jam_the_leader(trip, simulate_traffic(CITY, 800, effects=[]))))
    half, whole = (ftpl.play(ftpl.FTL(trip), part) for part in (costs[:400], costs))
    assert whole.regret > 1.9 * half.regret > 0.3 * whole.best_fixed
    assert ftpl.play(ftpl.AdaFTPL(trip, seed=0), costs).regret < whole.regret / 4


def test_bad_requests_are_refused_at_once():
    with pytest.raises(ftpl.InputError, match="snow"):
        simulate_traffic(CITY, 5, effects=["snow"])
    with pytest.raises(ftpl.InputError, match="at most"):
        generate_city(10**6)
