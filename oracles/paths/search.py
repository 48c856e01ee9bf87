"""The compiled search: A* under perturbed costs, with ties broken independently of the guide."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ftpl.compiled import inline, kernel
from ftpl.inputs import Indices, Mask, Vector
from ftpl.noise import perturbed

Numbers = NDArray[np.uint32]

# Rounding lets a guide overestimate by a few units in the last place per edge. Searching this far
# past the best cost covers it, and reaches every node of every route that ties.
SLACK = 1.0 + 1e-8
_OUT = np.uint32(2**32 - 1)
_TIED = np.uint32(2**31)


class Workspace(NamedTuple):
    """Scratch arrays for one search at a time. Between searches every distance is infinite.

    `links` has five rows: for each node the edge and the node it was reached by and its place in
    the heap, then the heap's nodes and the list of nodes touched.
    """

    distances: Vector
    keys: Vector
    links: Numbers

    @classmethod
    def sized(cls, nodes: int) -> "Workspace":
        """Return a workspace for graphs of up to `nodes` nodes."""
        room = nodes + 4
        return cls(np.full(room, np.inf), np.full(room, np.inf), np.empty((5, room), np.uint32))


@inline
def _rise(keys: Vector, heap: Numbers, places: Numbers, place: int, key: float, node: int) -> None:
    """Put `node` at `place` in the 4-ary heap, or above it if its key is smaller."""
    while place > 0:
        parent = (place - 1) >> 2
        if keys[np.uint64(parent)] <= key:
            break
        moved = heap[np.uint64(parent)]
        keys[np.uint64(place)], heap[np.uint64(place)] = keys[np.uint64(parent)], moved
        places[moved] = place
        place = parent
    keys[np.uint64(place)], heap[np.uint64(place)], places[node] = key, node, place


@inline
def _remove_top(keys: Vector, heap: Numbers, places: Numbers, size: int) -> None:
    """Shrink the heap to `size`. Keys past its end are infinite, so no child needs a check."""
    key, node = keys[np.uint64(size)], heap[np.uint64(size)]
    keys[np.uint64(size)] = math.inf
    if size == 0:
        return
    place = 0
    while 4 * place + 1 < size:
        first = 4 * place + 1
        a, b = keys[np.uint64(first)], keys[np.uint64(first + 1)]
        c, d = keys[np.uint64(first + 2)], keys[np.uint64(first + 3)]
        left, right = first + (b < a), first + 2 + (d < c)
        child = left + (right - left) * (min(c, d) < min(a, b))
        moved = heap[np.uint64(child)]
        keys[np.uint64(place)], heap[np.uint64(place)] = keys[np.uint64(child)], moved
        places[moved] = place
        place = child
    _rise(keys, heap, places, place, key, node)


@kernel
def _explore(
    starts: Numbers,
    ends: Numbers,
    edges: Numbers,
    through: Mask,
    source: int,
    target: int,
    base: Vector,
    available: Mask,
    widths: Vector,
    scale: float,
    kind: int,
    tilt: float,
    key: int,
    guide: NDArray[np.float32],
    ratio: float,
    reach: float,
    distances: Vector,
    keys: Vector,
    links: Numbers,
) -> int:
    """Label every node whose distance plus `ratio * guide` is within `reach` times the target's.

    Returns how many nodes were touched. A node whose distance improves is opened again, so the
    labels are exact even where rounding makes the guide slightly inconsistent.
    """
    by_edge, by_node, places, heap, touched = links[0], links[1], links[2], links[3], links[4]
    distances[source], touched[0], count = 0.0, source, 1
    keys[0], heap[0], size = 0.0, source, 1
    limit = math.inf
    while size > 0 and keys[0] <= limit:
        node = heap[0]
        size -= 1
        _remove_top(keys, heap, places, size)
        places[node] = _OUT
        if node == target:
            continue
        here = distances[node]
        for arc in range(starts[node], starts[node + 1]):
            end, edge = ends[np.uint64(arc)], edges[np.uint64(arc)]
            known = distances[end]
            distance = here + base[edge]
            if distance > known or not (through[end] or end == target):
                continue
            if available.size and not available[edge]:
                continue
            if scale != 0.0:  # The noise is never negative, so the test above was safe without it.
                distance = here + perturbed(base[edge], widths[edge], scale, kind, tilt, key, edge)
            if distance >= known:
                if distance == known and by_edge[end] != edge:
                    by_node[end] |= _TIED
                continue
            if known == math.inf:
                touched[np.uint64(count)], places[end] = end, _OUT
                count += 1
            distances[end], by_edge[end], by_node[end] = distance, edge, node
            if end == target:
                limit = distance * reach
            place = int(places[end])
            if place == _OUT:
                place = size
                size += 1
            estimate = distance + ratio * guide[end] if ratio != 0.0 else distance
            _rise(keys, heap, places, place, estimate, end)
    keys[:size] = math.inf
    return count


@inline
def _forget(distances: Vector, touched: Numbers, count: int) -> None:
    for i in range(count):
        distances[touched[i]] = math.inf


@kernel
def find_route(
    starts: Numbers,
    ends: Numbers,
    edges: Numbers,
    back_starts: Numbers,
    back_ends: Numbers,
    back_edges: Numbers,
    through: Mask,
    source: int,
    target: int,
    base: Vector,
    available: Mask,
    widths: Vector,
    scale: float,
    kind: int,
    tilt: float,
    key: int,
    guide: NDArray[np.float32],
    ratio: float,
    distances: Vector,
    keys: Vector,
    links: Numbers,
) -> tuple[Indices, int]:
    """Return a cheapest route's edges and the nodes touched, or -1 for them if there is no route.

    `ratio * guide` must not exceed any node's distance to the target. An empty `available` closes
    nothing. Of routes that tie, the one with the fewest edges wins, and then the one with the
    lowest edge numbers counted back from the target.
    """
    count = _explore(
        starts, ends, edges, through, source, target, base, available,
        widths, scale, kind, tilt, key, guide, ratio, SLACK, distances, keys, links,
    )  # fmt: skip
    by_edge, by_node, seen, queue, touched = links[0], links[1], links[2], links[3], links[4]
    if distances[target] == math.inf:
        _forget(distances, touched, count)
        return np.empty(0, np.int64), -1

    length, node = 0, target
    while node != source and by_node[node] < _TIED:
        length, node = length + 1, int(by_node[node])
    tied = node != source
    if tied:  # Walk back breadth first over the edges that lie on a cheapest route.
        for i in range(count):
            seen[touched[i]] = _OUT
        queue[0], seen[target], first, last = target, 0, 0, 1
        while seen[source] == _OUT:
            after = queue[first]
            first += 1
            for arc in range(back_starts[after], back_starts[after + 1]):
                before, edge = back_ends[arc], back_edges[arc]
                if distances[before] == math.inf or seen[before] != _OUT:
                    continue
                if available.size and not available[edge]:
                    continue
                cost = base[edge]
                if scale != 0.0:
                    cost = perturbed(cost, widths[edge], scale, kind, tilt, key, edge)
                if distances[before] + cost == distances[after]:
                    seen[before], by_edge[before], by_node[before] = seen[after] + 1, edge, after
                    queue[last] = before
                    last += 1
        length = int(seen[source])

    route = np.empty(length, np.int64)
    node = source if tied else target
    for step in range(length):
        route[step if tied else length - 1 - step] = by_edge[node]
        node = int(by_node[node])
    _forget(distances, touched, count)
    return route, count


@kernel
def measure_guide(
    back_starts: Numbers,
    back_ends: Numbers,
    back_edges: Numbers,
    through: Mask,
    source: int,
    target: int,
    floor: Vector,
    reach: float,
    guide: NDArray[np.float32],
    distances: Vector,
    keys: Vector,
    links: Numbers,
) -> tuple[float, int]:
    """Fill `guide` with distances to the target under `floor`, as fractions of a radius.

    The radius is `reach` times the source's distance, and nodes beyond it count as being on it.
    Returns the radius and the nodes touched.
    """
    zero, everything = np.int64(0), np.empty(0, np.bool_)
    count = _explore(
        back_starts, back_ends, back_edges, through, target, source, floor, everything,
        floor, 0.0, zero, 0.0, zero, guide, 0.0, reach, distances, keys, links,  # type: ignore[arg-type]
    )  # fmt: skip
    radius = distances[source] * reach
    guide[:] = 1.0
    for i in range(count):
        node = links[4, i]
        if distances[node] < radius:  # Shrunk, so that single precision never rounds it up.
            guide[node] = max(0.0, distances[node] / radius * (1.0 - 2.0**-22) - 2.0**-100)
    _forget(distances, links[4], count)
    return radius, count
