"""Offline solvers: each maps known costs to the cheapest decision."""

from typing import TYPE_CHECKING

from ftpl.exports import lazy_exports

if TYPE_CHECKING:
    from oracles.graph import Graph as Graph
    from oracles.paths.route import Route as Route
    from oracles.paths.shortest import ShortestPath as ShortestPath
else:
    __getattr__, __dir__, __all__ = lazy_exports(
        __name__,
        {
            "graph": "Graph",
            "paths.route": "Route",
            "paths.shortest": "ShortestPath",
        },
    )
