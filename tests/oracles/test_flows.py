import networkx as nx
import numpy as np
import pytest

import ftpl
from oracles import Graph
from oracles.flows.demand import AllOrNothing


def distances_from(graph, costs, origin, available):
    roads = nx.MultiDiGraph()
    roads.add_nodes_from(graph.nodes)
    for edge in np.flatnonzero(available):
        ends = graph.tails[edge], graph.heads[edge]
        for tail, head in [ends] if graph.directed else [ends, ends[::-1]]:
            if tail == origin or graph.through[graph.number(tail)]:
                roads.add_edge(tail, head, weight=costs[edge])
    return nx.single_source_dijkstra_path_length(roads, origin)


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("seed", range(12))
def test_flows_agree_with_networkx_under_ties_zeros_zones_and_closures(seed, directed):
    rng = np.random.default_rng(seed)
    graph = Graph(
        *rng.integers(12, size=(2, 45)), directed=directed, nodes=range(12), no_through=[0, 1, 2]
    )
    costs, available = rng.integers(3, size=45), rng.random(45) > 0.1
    trips = [
        (origin, end, distance)
        for origin in range(6)
        for end, distance in distances_from(graph, costs, origin, available).items()
    ]
    origins, ends, distances = map(np.array, zip(*trips * 2, strict=True))
    volumes = rng.random(origins.size)
    flows = AllOrNothing(graph, origins, ends, volumes).solve(costs, available=available).x
    assert flows @ costs == pytest.approx(volumes @ distances)
    assert not flows[~available].any()
    if directed:
        moving = volumes * (origins != ends)
        entering, leaving = (np.bincount(e, flows, 12) for e in (graph.heads, graph.tails))
        arriving, starting = (np.bincount(e, moving, 12) for e in (ends, origins))
        assert entering - leaving == pytest.approx(arriving - starting)
        assert entering[:3] == pytest.approx(arriving[:3])


def test_many_origins_are_shared_among_threads():
    size = 600
    ring = Graph(range(size), [*range(1, size), 0])
    oracle = AllOrNothing(ring, range(size), (np.arange(size) + 7) % size, np.ones(size))
    assert oracle.solve(np.ones(size)).x.tolist() == [7] * size


def test_conformance():
    grid = nx.grid_2d_graph(3, 3)
    ftpl.check_oracle(AllOrNothing(grid, [(0, 0), (2, 0)], [(2, 2), (0, 1)], [3, 0.5]))


def test_bad_demand_is_named():
    graph = Graph("ab", "bc", no_through="b")
    with pytest.raises(ftpl.InfeasibleError, match="from 'a' to 'c'"):
        AllOrNothing(graph, "a", "c", [1])
    with pytest.raises(ftpl.InputError, match="none may be negative"):
        AllOrNothing(graph, "a", "b", [-1])
    with pytest.raises(ftpl.InputError, match="2 origins but 1 destinations"):
        AllOrNothing(graph, "aa", "b", [1])
