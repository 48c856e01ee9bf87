"""Many searches on one graph, in a single call that needs no GIL.

The searches go to the kernel as a table of their arrays' addresses. A Numba list would be simpler,
but passing one runs Python code, in which Numba does not expect an interrupt.
"""

from functools import cache
from typing import Any, cast

import numpy as np
from numba import carray, from_dtype, types

from ftpl.support.compiled import allocating_kernel, brief_kernel
from ftpl.support.hardware import pointer
from ftpl.support.inputs import Indices
from oracles.paths.search import find_route, warm
from oracles.paths.workspace import ROUTE, Workspace

_MASK, _COSTS, _GUIDE, _EDGES = (
    types.Array(entry, 1, "C", readonly=True)
    for entry in (types.bool_, types.float64, types.float32, types.int64)
)
_WHOLE, _REAL = types.int64, types.float64
_LAZY = types.Tuple((_COSTS, _COSTS, _REAL, _WHOLE, _REAL, _WHOLE))
# The arguments of `find_route` from `source` to `earlier`.
_SEARCH = types.Tuple((_WHOLE, _WHOLE, _MASK, _LAZY, _GUIDE, _REAL, _EDGES))
_ROW = np.dtype(
    [(name, np.int64) for name in ("source", "target", "kind", "key", "length", "work")]
    + [(name, np.float64) for name in ("scale", "tilt", "ratio")]
    + [(name, np.int64, (2,)) for name in ("available", "base", "widths", "guide", "earlier")]
)


def find_routes(
    arcs: tuple[Any, ...], searches: list[tuple[Any, ...]], workspace: Workspace
) -> list[tuple[Indices | None, int]]:
    """Return the new route, if any, and the work of `find_route(*arcs, *search, *workspace)`.

    It is quickest if the searches on the same costs are adjacent.
    """
    table, note = np.empty(len(searches), _ROW), _noter()
    for row, search in enumerate(searches):
        note(table, row, search)
    found: list[tuple[Indices | None, int]] = []
    routes = np.empty(2 * workspace.distances.size, np.int64)
    while len(found) < len(searches):
        rest, start = table[len(found) :], 0
        done = rest[: _run(arcs, rest, routes, tuple(workspace))]
        for length, work in zip(done["length"].tolist(), done["work"].tolist(), strict=True):
            found.append((None if length < 0 else routes[start : start + length].copy(), work))
            start += max(length, 0)
    return found


@cache
def _noter() -> Any:
    """Return `_note` for fixed types. Working them out in each call would take most of its time."""
    return cast(Any, _note).compile((from_dtype(_ROW)[::1], _WHOLE, _SEARCH))


@brief_kernel
def _note(table: Any, number: int, search: tuple[Any, ...]) -> None:
    row = table[number]
    row.source, row.target, available, costs, guide, row.ratio, earlier = search
    base, widths, row.scale, row.kind, row.tilt, row.key = costs
    row.available[0], row.available[1] = available.ctypes.data, available.size
    row.base[0], row.base[1] = base.ctypes.data, base.size
    row.widths[0], row.widths[1] = widths.ctypes.data, widths.size
    row.guide[0], row.guide[1] = guide.ctypes.data, guide.size
    row.earlier[0], row.earlier[1] = earlier.ctypes.data, earlier.size


@allocating_kernel
def _run(arcs: tuple[Any, ...], table: Any, routes: Indices, workspace: tuple[Any, ...]) -> int:
    """Search until the next route might not fit in `routes`, and return how many are done."""
    distances, scratch, links = workspace
    filled, cached = 0, 0
    for number in range(table.size):
        if filled + distances.size > routes.size:
            return number
        row = table[number]
        available = carray(pointer(row.available[0]), row.available[1], np.bool_)
        base = carray(pointer(row.base[0]), row.base[1], np.float64)
        widths = carray(pointer(row.widths[0]), row.widths[1], np.float64)
        guide = carray(pointer(row.guide[0]), row.guide[1], np.float32)
        earlier = carray(pointer(row.earlier[0]), row.earlier[1], np.int64)
        if row.base[0] != cached:
            cached = row.base[0]
            warm(base, table.size * earlier.size, scratch)
            warm(widths, table.size * earlier.size, scratch)
        costs = base, widths, row.scale, row.kind, row.tilt, row.key
        search = row.source, row.target, available, costs, guide, row.ratio, earlier
        row.length, row.work = find_route(*(arcs + search + workspace))
        for step in range(row.length):
            routes[filled] = links[ROUTE, step]
            filled += 1
    return int(table.size)
