"""A* with buckets in place of a heap, for when some route's cost is known to bound the best.

The estimates then lie in a known range, which is cut into equal buckets. Within one the order is
arbitrary, and a node whose distance improves is simply queued again.
"""

import numpy as np

from ftpl.compiled import kernel
from ftpl.inputs import Mask, Vector
from ftpl.noise import perturbed
from oracles.paths.workspace import BUCKETS, TOUCHED, Guide, Numbers


@kernel
def sweep(
    starts: Numbers,
    ends: Numbers,
    edges: Numbers,
    source: int,
    target: int,
    base: Vector,
    available: Mask,
    widths: Vector,
    scale: float,
    kind: int,
    tilt: float,
    key: int,
    guide: Guide,
    ratio: float,
    reach: float,
    limit: float,
    distances: Vector,
    keys: Vector,
    links: Numbers,
) -> tuple[int, bool]:
    """Label the same nodes as `explore`, given that no estimate above `limit` matters.

    `guide` is infinite at nodes that may not be entered. Returns the entries in the list of nodes
    touched, and False if they ran out first: the buckets were too coarse, and a heap is needed.
    """
    firsts, nexts, touched = links[2], links[3], links[TOUCHED]
    least = ratio * guide[source]
    per_unit = min((BUCKETS - 1) / (limit - least), 1e300) if limit > least else 0.0
    firsts[:BUCKETS] = 0
    # Entry 0 ends a bucket's list.
    distances[source], touched[:2], keys[1], nexts[1], firsts[0] = 0.0, source, 0.0, 0, 1
    count, bucket, last = np.uint64(2), np.uint64(0), np.uint64(BUCKETS - 1)
    while bucket <= last:
        entry = firsts[bucket]
        if entry == 0:
            bucket += np.uint64(1)
            continue
        firsts[bucket] = nexts[entry]
        node, here = touched[entry], keys[entry]
        if here > distances[node]:
            continue
        if node == target:
            limit = min(limit, here * reach)
            last = min(last, np.uint64(max(0.0, (limit - least) * per_unit)))
            continue
        first, stop = starts[node], starts[node + 1]
        if count + stop - first >= keys.size:
            return int(count), False
        for arc in range(first, stop):
            end, edge = ends[np.uint64(arc)], edges[np.uint64(arc)]
            cost, known, ahead = base[edge], distances[end], ratio * guide[end]
            distance = here + cost
            if not ((distance < known) & (distance + ahead <= limit)):
                continue
            if available.size and not available[edge]:
                continue
            if scale != 0.0:  # The noise is never negative, so the test above was safe without it.
                distance = here + perturbed(cost, widths[edge], scale, kind, tilt, key, edge)
                if not ((distance < known) & (distance + ahead <= limit)):
                    continue
            place = np.uint64(
                max(np.int64(bucket), np.int64((distance + ahead - least) * per_unit))
            )
            touched[count], keys[count], nexts[count] = end, distance, firsts[place]
            firsts[place], distances[end] = count, distance
            count += np.uint64(1)
    return int(count), True
