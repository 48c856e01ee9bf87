"""Networks from a table with a row an edge."""

import re
from pathlib import Path

from oracles.graph import Graph
from problems.routing.network import Network
from problems.routing.readers.fields import (
    edge_ids,
    filled,
    network_name,
    node_labels,
    numeric_columns,
)
from problems.routing.readers.nominal import nominal_costs
from problems.routing.readers.positions import Positions, positions_beside
from problems.tables.names import EDGE, FROM, TO
from problems.tables.table import read_table


def read_edge_list(path: Path, weight: str | None, notes: list[str]) -> Network:
    """Read `from,to,cost`, with any edge ids, and the coordinates in `nodes.*` beside `edges.*`."""
    table = read_table(path, needs=[FROM, TO])
    tail, head, edge = table.role(FROM), table.role(TO), table.find_any(EDGE)
    graph = Graph(*node_labels(filled(table, tail), filled(table, head)))
    ids = edge_ids(table, edge)
    if ids is None and edge is not None:
        notes.append("the edge ids are left out, since some are empty or repeated")
    positions = Positions()
    if match := re.match(r"(.*)edge(.*?)\.", path.name, re.IGNORECASE):
        pattern = rf"{re.escape(match[1])}node{re.escape(match[2])}\.(csv|tsv|txt|xlsx|parquet)"
        positions = positions_beside(path, pattern, graph.nodes, notes)
    return Network(
        graph,
        nominal_costs(table, weight, notes, skip=(tail, head, edge)),
        name=network_name(path),
        coordinates=positions.coordinates,
        geographic=positions.geographic,
        edge_ids=ids,
        attributes=numeric_columns(table, skip=(tail, head, edge)),
    )
