"""Cost tables with a row a round and a column a coordinate."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ftpl.errors import InputError
from ftpl.inputs import Indices, Vector
from problems.tables.coordinates import Coordinates
from problems.tables.header import all_numbers, extent, is_numbering
from problems.tables.layout import CostRow, Layout, is_stamp_heading
from problems.tables.names import listing, quoted
from problems.tables.sheet import Sheet
from problems.tables.stamps import is_clock, is_time


class Wide(Layout):
    """Matches columns to coordinates once, then converts each line in one call to NumPy."""

    def __init__(self, sheet: Sheet, coordinates: Coordinates, partial: bool) -> None:
        self._dim, self._partial = coordinates.dim, partial
        stamps, costs, by_name = _classify(sheet, coordinates)
        super().__init__(sheet, stamps, costs)
        self._places = _match(sheet, coordinates, costs, partial) if by_name else None
        if not by_name and len(costs) != self._dim:
            raise InputError(
                f"{sheet.where(sheet.line)} has {len(costs):,} columns of costs, "
                f"but {self._dim:,} are needed"
            )
        self._blank = sorted(set(range(len(sheet.columns))).difference(stamps, costs))
        self._unbroken = costs[-1] - costs[0] + 1 == len(costs) and not self._blank
        if stamps:
            self.rounds, _ = self.survey()

    def __iter__(self) -> Iterator[CostRow]:
        if self.ordered:
            return self._rows()
        self.check_held((self.rounds or 0) * self._dim)
        rows = sorted(self._rows(), key=lambda row: row.stamp or 0)
        if is_clock(self.stamp_text(next(self.sheet.records())[1])):
            raise InputError(f"{self.sheet.path}: the times of day go backwards; add their dates")
        for earlier, row in pairwise(rows):
            if row.stamp == earlier.stamp:
                raise InputError(
                    f"{row.where} has the time or round of an earlier row, and the rows are out "
                    "of order; give each its own, or remove that column"
                )
        return iter(rows)

    def _rows(self) -> Iterator[CostRow]:
        for line, record in self.sheet.records():
            where = self.sheet.where(line)
            values = self._from_text(record) if isinstance(record, str) else None
            if values is None:
                values = self._from_cells(line, record)
            if self._places is not None:
                costs = np.full(self._dim, np.nan)
                costs[self._places] = values
                values = costs
            stamp = self.reader.read(self.stamp_text(record), where) if self._stamps else None
            yield CostRow(values, stamp, where)

    def _from_text(self, text: str) -> Vector | None:
        """Convert a line of plain numbers and gaps. Anything else is left to `_from_cells`."""
        separator, before = self.sheet.separator, self._costs[0]
        after = text.count(separator) - self._costs[-1]
        spare = after - (len(self.sheet.columns) - 1 - self._costs[-1])
        if not self._unbroken or spare < 0 or not text.endswith(separator * spare):
            return None
        text = text.split(separator, before)[-1].rsplit(separator, after)[0]
        if "n" in text or "N" in text or (self.mark != "." and "." in text):
            return None
        if self.mark == "," and separator != ",":
            text = text.replace(",", ".")
        values = _load(text, separator) if text.strip() else None
        if values is None:
            gap, filled = separator * 2, f"{separator}nan{separator}"
            text = f"{separator}{text}{separator}".replace(gap, filled).replace(gap, filled)
            values = _load(text[1:-1], separator) if "n" in text else None
        return None if values is None or np.isinf(values).any() else values

    def _from_cells(self, line: int, record: str | list[str]) -> Vector:
        cells = self.sheet.cells(line, record, pad=self._partial)
        if any(cells[i] for i in self._blank):
            raise InputError(f"{self.sheet.where(line)} has a value in a column with no heading")

        def where(index: int) -> str:
            column = self._costs[index]
            name = quoted(self.sheet.columns[column]) if self.sheet.headed else column + 1
            return f"{self.sheet.where(line)}, column {name}"

        return self.numbers([cells[i] for i in self._costs], where)


def _load(text: str, separator: str) -> Vector | None:
    try:
        return np.loadtxt([text], delimiter=separator, comments=None, ndmin=1)
    except ValueError:
        return None


def _classify(sheet: Sheet, coordinates: Coordinates) -> tuple[list[int], list[int], bool]:
    """Decide whether the first row is a header.

    Returns the columns of stamps, the columns of costs, and whether the latter go by name.
    """
    columns = sheet.columns
    below = sheet.sample[0][1] if sheet.sample else []
    named = [column in coordinates for column in columns]
    if not named[0] and is_time(columns[0]) and all_numbers(columns[1:]):
        sheet.headed = False
        return (
            [0],
            list(range(1, max(2, extent(columns), min(len(columns), 1 + coordinates.dim)))),
            False,
        )
    if not sheet.headed:
        labels = [column for column in columns if column]
        sheet.headed = sum(named) == len(labels) == len(set(labels))
        if not sheet.headed and not is_numbering(columns, below):
            width = max(extent(columns), min(len(columns), coordinates.dim))
            return [], list(range(width)), False
        sheet.headed = True
    rest = [i for i, known in enumerate(named) if not known]
    stamps = [i for i in rest if is_stamp_heading(columns[i])]
    if not coordinates.lists and sum(map(bool, columns)) == coordinates.dim:
        stamps = [i for i in stamps if is_time("".join(below[i : i + 1]))]
    first = next(i for i, column in enumerate(columns) if column or any(below[i : i + 1]))
    is_index = not columns[first] or is_time("".join(below[first : first + 1]))
    if is_index and first in rest and first not in stamps:
        stamps.insert(0, first)
    costs = [i for i, column in enumerate(columns) if column and i not in stamps]
    if not costs:
        raise InputError(f"{sheet.where(sheet.line)} has no columns of costs")
    numbered = not all(named[i] for i in costs) and all(
        columns[i] == str(place) for place, i in enumerate(costs)
    )
    return stamps, costs, bool(coordinates.lists) and not numbered


def _match(
    sheet: Sheet, coordinates: Coordinates, costs: list[int], partial: bool
) -> Indices | None:
    """Return the coordinate of each cost column, or None if they are all there, in order."""
    headings, where = [sheet.columns[i] for i in costs], sheet.where(sheet.line)
    if headings in coordinates.lists:
        return None
    if unknown := [heading for heading in headings if heading not in coordinates]:
        raise InputError(
            f"{where}: unknown columns {listing(unknown, 5)}; {coordinates.examples()}"
        )
    seen: dict[int, str] = {}
    for heading in headings:
        place = coordinates.find(heading, where)
        if place in seen:
            raise InputError(f"{where}: the columns {listing([seen[place], heading])} are one cost")
        seen[place] = heading
    if len(seen) < coordinates.dim and not partial:
        missing = (name for i, name in enumerate(coordinates.lists[0]) if i not in seen)
        raise InputError(f"{where}: there is no column for {listing(missing, 5)}")
    return np.array(list(seen), dtype=np.int64)
