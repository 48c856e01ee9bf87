"""`ftpl info`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from problems.cli import options as shared
from problems.cli.terminal import say, say_json


def info(
    network: Annotated[Path, Argument(help="TNTP, an edge list, GraphML, DIMACS or OSM.")],
    weight: shared.Weight = None,
    as_json: shared.Json = False,
) -> None:
    """Describe a network: its size, whether it is in one piece, and a trip that it has.

    Example: ftpl info SiouxFalls_net.tntp
    """
    from problems.routing.city import crosstown
    from problems.routing.readers import read_network

    roads = read_network(network, weight=weight)
    graph, (components, largest) = roads.graph, roads.connectivity()
    pairs = graph.tail_numbers * len(graph.nodes) + graph.head_numbers
    facts = {
        "name": roads.name,
        "nodes": len(graph.nodes),
        "edges": graph.dim,
        "directed": graph.directed,
        "strongly_connected": components == 1,
        "components": components,
        "largest_component": largest,
        "zones": len(roads.zones),
        "parallel_edges": graph.dim - len(set(pairs.tolist())),
        "zero_cost_edges": int((roads.nominal == 0).sum()),
        "coordinates": roads.coordinates is not None,
        "example_trip": crosstown(roads),
    }
    if as_json:
        say_json(facts)
        return
    facts["example_trip"] = "--from {} --to {}".format(*facts["example_trip"])  # type: ignore[misc]
    for name, value in facts.items():
        if isinstance(value, int):
            value = ("no", "yes")[value] if isinstance(value, bool) else f"{value:,}"
        say(f"{name.replace('_', ' '):<20}{value}")
