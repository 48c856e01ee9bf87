"""A table of hypotheses at one bit a label."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ftpl.support.compiled import allocating_kernel
from ftpl.support.errors import InputError
from ftpl.support.inputs import Mask, Vector, as_floats

Bytes: TypeAlias = NDArray[np.uint8]
# A hypothesis in words, and its labels as `pack` returns them.
Rule: TypeAlias = tuple[str, Bytes]

MAX_HYPOTHESES = 500_000
MAX_LABELS = 2_000_000_000


def require_room(hypotheses: int, points: int, remedy: str = "") -> None:
    """Refuse a class beyond the limits, before any of it is built."""
    if hypotheses > MAX_HYPOTHESES or hypotheses * points > MAX_LABELS:
        raise InputError(
            f"{hypotheses:,} or more hypotheses on {points:,} points are too many: the limits are "
            f"{MAX_HYPOTHESES:,} hypotheses, and {MAX_LABELS:,} for the product{remedy}"
        )


def positive_in(table: Any, first_row: int = 0) -> Mask:
    """Check a table of labels, and return where it says +1."""
    narrow = type(table) is np.ndarray and table.dtype.kind in "biu"
    labels = table if narrow else as_floats(table, "the labels in a table of hypotheses")
    if labels.ndim != 2 or not labels.size:
        raise InputError(
            f"a table needs a row for each hypothesis and a column for each point, "
            f"got shape {labels.shape}"
        )
    require_room(*labels.shape)
    positive: Mask = labels == 1
    negative = -1 if (labels == -1).any() else 0
    bad = ~positive & (labels != negative)
    if bad.any():
        row, column = divmod(int(bad.argmax()), labels.shape[1])
        raise InputError(
            f"hypothesis {first_row + row} gives point {column} the label {labels[row, column]:g}, "
            "but labels are all -1 or +1, or all 0 or 1"
        )
    return positive


def pack(positive: Mask) -> Bytes:
    """Pack the last axis, with entry j in bit j % 8 of byte j // 8."""
    return np.packbits(positive, axis=-1, bitorder="little")


def bitset(members: Mask) -> int:
    """Return the integer whose bit i is `members[i]`."""
    return int.from_bytes(pack(members).tobytes(), "little")


class BitTable:
    """Distinct hypotheses in the order given. Of equal ones, the first keeps its words.

    `blocks[b, h]` holds the labels that hypothesis h gives the points 8b to 8b + 7.
    """

    def __init__(self, rules: Iterable[Rule], points: int) -> None:
        distinct: dict[bytes, str] = {}
        for words, labels in rules:
            distinct.setdefault(labels.tobytes(), words)
        self.words, self.points = tuple(distinct.values()), points
        self.blocks = np.empty(((points + 7) // 8, len(distinct)), np.uint8)
        for hypothesis, row in enumerate(distinct):
            self.blocks[:, hypothesis] = np.frombuffer(row, np.uint8)
        self.blocks.setflags(write=False)

    def rules(self) -> Iterable[Rule]:
        """Return the hypotheses in the form that the constructor takes."""
        return zip(self.words, self.blocks.T, strict=True)

    def column(self, point: int) -> Mask:
        """Return which hypotheses say +1 at a point."""
        positive: Mask = self.blocks[point >> 3] & (1 << (point & 7)) != 0
        return positive

    def row(self, hypothesis: int) -> Mask:
        """Return the points where a hypothesis says +1."""
        bits = np.unpackbits(self.blocks[:, hypothesis], count=self.points, bitorder="little")
        return bits.view(np.bool_)

    def totals(self, costs: Vector) -> Vector:
        """Return each hypothesis's sum of `costs` over the points where it says +1."""
        totals = np.zeros(self.blocks.shape[1])
        _add_totals(self.blocks, costs, totals)
        return totals


@allocating_kernel
def _add_totals(blocks: Bytes, costs: Vector, totals: Vector) -> None:
    # The sums of all subsets of a block's eight costs, so that a byte takes one addition.
    subsets = np.zeros(256)
    for block in range(blocks.shape[0]):
        own = costs[8 * block : 8 * block + 8]
        if not own.any():
            continue
        for bit in range(own.size):
            for lower in range(1 << bit):
                subsets[(1 << bit) + lower] = subsets[lower] + own[bit]
        for hypothesis in range(totals.size):
            totals[hypothesis] += subsets[blocks[block, hypothesis]]
