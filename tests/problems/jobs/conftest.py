from types import SimpleNamespace

import numpy as np
import pytest

from problems.routing import generate_city, read_network, simulate_traffic


@pytest.fixture
def town(tmp_path):
    """A small network on disk, 60 rounds of its traffic, and a writer of cost tables."""
    city = generate_city(4)
    edges = tmp_path / "edges.csv"
    rows = zip(city.tails, city.heads, city.nominal.tolist(), strict=True)
    edges.write_text("from,to,cost\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows))
    rng = np.random.default_rng(0)
    costs = np.array(list(simulate_traffic(city, 60))) * rng.gamma(3, size=(60, city.graph.dim))

    def table(rows, name="costs.csv", stamps=None):
        lines = [
            list(city.graph.edge_names),
            *([f"{v}" if v == v else "" for v in r] for r in rows),
        ]
        if stamps is not None:
            lines = [[f"{s}", *line] for s, line in zip(["round", *stamps], lines, strict=True)]
        (tmp_path / name).write_text("".join(",".join(line) + "\n" for line in lines))
        return tmp_path / name

    network = read_network(edges)
    return SimpleNamespace(
        network=network,
        edges=edges,
        trip=network.shortest_path(0, 24),
        route=("route", edges, "--from", 0, "--to", 24),
        costs=costs,
        table=table,
    )
