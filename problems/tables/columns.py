"""The coordinates that a cost table has, for a solver that does not say its own."""

from pathlib import Path

import numpy as np

from problems.tables.arrays import MAGIC
from problems.tables.files import first_bytes
from problems.tables.layout import is_stamp_heading
from problems.tables.sheet import Sheet


def cost_columns(path: Path) -> tuple[int, list[str] | None]:
    """Return the number of cost columns in a wide table, and their headings if it has any."""
    if first_bytes(path).startswith(MAGIC):
        return np.load(path, mmap_mode="r").shape[-1], None
    sheet = Sheet(path, lambda cells: sum(map(is_stamp_heading, cells[:3])))
    if not sheet.headed:
        return len(sheet.columns), None
    names = [name for name in sheet.columns if name and not is_stamp_heading(name)]
    return len(names), names
