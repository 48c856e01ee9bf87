"""The coordinates that a cost table has, for a solver that does not say its own."""

from pathlib import Path

from problems.tables.arrays import MAGIC, ArrayRows
from problems.tables.files import first_bytes
from problems.tables.header import all_numbers, is_numbering
from problems.tables.layout import is_stamp_heading
from problems.tables.sheet import Sheet
from problems.tables.stamps import is_time


def cost_columns(path: Path) -> tuple[int, list[str] | None]:
    """Return the number of cost columns in a wide table, and their headings if it has any."""
    if first_bytes(path).startswith(MAGIC):
        return ArrayRows(path, None).dim, None
    sheet = Sheet(path, lambda cells: sum(map(is_stamp_heading, cells[:3])))
    first, *rest = columns = sheet.columns
    below = sheet.cells(*sheet.sample[0], pad=True) if sheet.sample else [""]
    if is_time(first) and all_numbers(rest):
        return len(rest), None
    if not sheet.headed:
        return len(rest if not first and is_numbering(columns, below) else columns), None
    kept = rest if is_time(below[0]) else columns
    names = [name for name in kept if name and not is_stamp_heading(name)]
    return len(names), names
