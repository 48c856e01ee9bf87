"""Numbers as people write them: either decimal mark, and digits in groups."""

import math
import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ftpl.errors import InputError
from ftpl.inputs import Vector
from problems.tables.names import quoted

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "<na>"})
_INFINITE = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)
_SPACES = " '’\u00a0\u202f\u2009"


def _grammar(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{3}})+|\d+"
    return re.compile(
        rf"[-+−]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII
    )


_GRAMMAR = {".": _grammar(".", ","), ",": _grammar(",", ".")}
_PLAIN = {
    ".": str.maketrans("−", "-", "," + _SPACES),
    ",": str.maketrans("−,", "-.", "." + _SPACES),
}


def is_number(cell: str) -> bool:
    """Whether `cell` is a number under either decimal mark."""
    return any(rule.fullmatch(cell) for rule in (*_GRAMMAR.values(), _INFINITE))


def proved_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark of the first cell that can be read one way only, such as `1,5`."""
    for cell in cells:
        if "." in cell or "," in cell:
            fits = [mark for mark, rule in _GRAMMAR.items() if rule.fullmatch(cell.strip())]
            if len(fits) == 1:
                return fits[0]
    return None


def assumed_mark(cells: Sequence[str], separator: str, where: Callable[[int], str]) -> str | None:
    """Choose the mark where no cell proves it, as with `1,234`. None if no number has a mark.

    A point is decimal, and so is a comma between semicolons. Between semicolons a point is in
    doubt if other numbers lack one, since `987` and `1.234` may both be whole.
    """
    marked = [i for i, cell in enumerate(cells) if ("." in cell or "," in cell) and is_number(cell)]
    if not marked:
        return None
    first = next((i for i in marked if "," in cells[i]), marked[0])
    mark = "," if "," in cells[first] else "."
    if separator == ";":
        certain = mark == "," or not any(cell.isdigit() and cell != "0" for cell in cells)
    else:
        certain = mark == "."
    if certain:
        return mark
    cell = cells[first]
    raise InputError(
        f"{where(first)}: {quoted(cell)} could be {cell.replace(mark, '')} or have three decimals; "
        "save the numbers without thousands separators, or with another number of decimals"
    )


def parse_numbers(
    cells: Sequence[str], mark: str, missing: frozenset[str], where: Callable[[int], str]
) -> Vector:
    """Convert stripped cells, with NaN for those in `missing`. `where` places a cell for errors."""
    values = _plain_numbers(cells, mark)
    if values is None:
        values = np.full(len(cells), np.nan)
    for index in np.flatnonzero(~np.isfinite(values)).tolist():
        cell = cells[index]
        if cell.lower() in missing:
            continue
        if _INFINITE.fullmatch(cell):
            values[index] = float(cell)
        elif _GRAMMAR[mark].fullmatch(cell):
            values[index] = float(cell.translate(_PLAIN[mark]))
            if math.isinf(values[index]):
                raise InputError(f"{where(index)}: {quoted(cell)} is too large")
        else:
            hint = f" with the decimal mark {mark!r} of the others" if is_number(cell) else ""
            raise InputError(f"{where(index)}: {quoted(cell)} is not a number{hint}")
    return values


def _plain_numbers(cells: Sequence[str], mark: str) -> Vector | None:
    """Convert all the cells at once, if each is empty or a number without groups."""
    text = "\n".join(cells)
    if "_" in text or (mark == "," and "." in text):
        return None
    plain = text.replace(",", ".").split("\n") if mark == "," else cells
    try:
        values = np.array([cell or "nan" for cell in plain], dtype=np.float64)
    except ValueError:
        return None
    return values if len(values) == len(cells) else None
