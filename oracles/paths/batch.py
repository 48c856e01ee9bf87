"""Many searches on one graph, in a single call that needs no GIL."""

from typing import Any

from numba import typed, types

from ftpl.compiled import brief_kernel, kernel
from ftpl.inputs import Indices, Mask, Vector
from oracles.paths.search import find_route, warm
from oracles.paths.workspace import Guide, Numbers

_MASK, _COSTS, _GUIDE, _EDGES = (
    types.Array(entry, 1, "C", readonly=True)
    for entry in (types.bool_, types.float64, types.float32, types.int64)
)
_WHOLE, _REAL = types.int64, types.float64
_SEARCH = types.Tuple(
    (_WHOLE, _WHOLE, _MASK, _COSTS, _COSTS, _REAL, _WHOLE, _REAL, _WHOLE, _GUIDE, _REAL, _EDGES)
)


@brief_kernel
def new_batch() -> Any:
    """Return an empty list of searches. Making one from Python would compile it in every run."""
    return typed.List.empty_list(_SEARCH)


@brief_kernel
def add_search(
    batch: Any,
    source: int,
    target: int,
    available: Mask,
    base: Vector,
    widths: Vector,
    scale: float,
    kind: int,
    tilt: float,
    key: int,
    guide: Guide,
    ratio: float,
    earlier: Indices,
) -> None:
    """Note those arguments of `find_route` that differ from search to search."""
    batch.append(
        (source, target, available, base, widths, scale, kind, tilt, key, guide, ratio, earlier)
    )


@kernel
def find_routes(
    starts: Numbers,
    ends: Numbers,
    edges: Numbers,
    back_starts: Numbers,
    back_ends: Numbers,
    back_edges: Numbers,
    through: Mask,
    batch: Any,
    distances: Vector,
    keys: Vector,
    links: Numbers,
) -> list[tuple[Indices | None, int]]:
    """Run `find_route` for each search. It is quickest if those on the same costs are adjacent."""
    found, cached = [], 0
    for search in batch:
        source, target, available, base, widths, scale, kind, tilt, key, guide, ratio, earlier = (
            search
        )
        if base.ctypes.data != cached:
            cached = base.ctypes.data
            warm(base, len(batch) * earlier.size, keys)
            warm(widths, len(batch) * earlier.size, keys)
        route = find_route(
            starts, ends, edges, back_starts, back_ends, back_edges, through, source, target,
            available, base, widths, scale, kind, tilt, key, guide, ratio, earlier, distances,
            keys, links,
        )  # fmt: skip
        found.append(route)
    return found
