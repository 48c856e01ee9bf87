"""The same rules as plain NumPy loops, around other libraries' shortest paths."""

import math

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra


def usable_edges(trip):
    """The edges left once other zones are taken out, which is done before timing starts."""
    graph = trip.graph
    source, target = graph.number(trip.source), graph.number(trip.target)
    allowed = graph.through.copy()
    allowed[[source, target]] = True
    edges = np.flatnonzero(allowed[graph.tail_numbers] & allowed[graph.head_numbers])
    return edges, graph.tail_numbers[edges], graph.head_numbers[edges], source, target


def matrix_of(tails, heads, nodes):
    """A SciPy matrix with one entry an edge, and the edge of each entry."""
    order = np.lexsort((heads, tails))
    starts = np.r_[0, np.bincount(tails, minlength=nodes).cumsum()].astype(np.int32)
    parts = np.ones(order.size), heads[order].astype(np.int32), starts
    return csr_array(parts, shape=(nodes, nodes)), order


def scipy_solver(trip):
    edges, tails, heads, source, target = usable_edges(trip)
    matrix, order = matrix_of(tails, heads, len(trip.graph.nodes))
    numbers = dict(zip(zip(tails.tolist(), heads.tolist(), strict=True), edges, strict=True))
    order, last = edges[order], []

    def solve(costs):
        matrix.data[:] = costs[order]
        limit = costs[last].sum() * (1 + 1e-9) if last else np.inf  # It stops the search early.
        before = dijkstra(matrix, indices=source, return_predecessors=True, limit=limit)[1]
        node, route = target, []
        while node != source:
            route.append(numbers[before[node], node])
            node = before[node]
        last[:] = route
        return route

    return solve


def networkx_solver(trip):
    nx = pytest.importorskip("networkx")
    edges, tails, heads, source, target = usable_edges(trip)
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(np.c_[tails, heads, edges].tolist(), "edge")

    def solve(costs):
        costs = costs.tolist()
        nodes = nx.bidirectional_dijkstra(graph, source, target, lambda a, b, e: costs[e["edge"]])[
            1
        ]
        return [graph[a][b]["edge"] for a, b in nx.utils.pairwise(nodes)]

    return solve


def rustworkx_solver(trip):
    rx = pytest.importorskip("rustworkx")
    edges, tails, heads, source, target = usable_edges(trip)
    graph = rx.PyDiGraph()
    graph.extend_from_weighted_edge_list(list(map(tuple, np.c_[tails, heads, edges].tolist())))

    def solve(costs):
        cost = memoryview(costs).__getitem__
        nodes = list(rx.digraph_dijkstra_shortest_paths(graph, source, target, cost)[target])
        return list(map(graph.get_edge_data, nodes, nodes[1:]))

    return solve


def igraph_solver(trip):
    igraph = pytest.importorskip("igraph")
    edges, tails, heads, source, target = usable_edges(trip)
    graph = igraph.Graph(len(trip.graph.nodes), np.c_[tails, heads].tolist(), directed=True)

    def solve(costs):
        weights = costs[edges].tolist()
        return edges[graph.get_shortest_path(source, target, weights, output="epath")]

    return solve


SOLVERS = {
    "SciPy": scipy_solver,
    "networkx": networkx_solver,
    "rustworkx": rustworkx_solver,
    "igraph": igraph_solver,
}


def plain_loop(solve, nominal, costs, discounts=()):
    """AdaFTPL, under AdaHedge beside discounted leaders if there are any. Returns the total."""
    rng, widths, usual = np.random.default_rng(0), nominal + 0.01 * nominal.mean(), solve(nominal)
    tilt = nominal.size / len(usual)
    k = ((1 + 1 / tilt) * math.log1p(tilt) - 1) * widths[usual].sum()
    total, recent = np.zeros(nominal.size), np.zeros((len(discounts), nominal.size))
    gaps = paid = 0.0
    for t, row in enumerate(costs):
        if t & (t - 1) == 0:
            behind, mixing, p = np.zeros(1 + len(discounts)), 0.0, np.ones(1 + len(discounts))
        query = total + gaps / k * widths * np.log1p(tilt * rng.random(nominal.size))
        routes = [solve(base) if t else usual for base in (query, *recent)]
        query += row
        total += row
        gaps += max(0.0, query[routes[0]].sum() - query[solve(query)].sum())
        losses = np.array([row[route].sum() for route in routes])
        paid += losses[rng.choice(p.size, p=p / p.sum())]
        if discounts:
            recent *= np.array(discounts)[:, None]
            recent += row
            before = _softmin(behind, mixing)[1]
            behind += losses
            mixing += max(0.0, p @ losses / p.sum() - _softmin(behind, mixing)[1] + before)
            p = _softmin(behind, mixing)[0]
    return paid


def _softmin(totals, gaps):
    least, temperature = totals.min(), gaps / math.log(totals.size)
    weights = np.exp((least - totals) / temperature) if gaps else 1.0 * (totals == least)
    return weights, least - temperature * math.log(weights.sum())
