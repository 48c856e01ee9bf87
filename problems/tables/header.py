"""Finding a table's header among its first rows, below any title."""

from collections.abc import Callable, Sequence
from statistics import median_low
from typing import TypeAlias

from problems.tables.numerals import is_number

Row: TypeAlias = tuple[int, list[str]]  # A line number and stripped cells.
Score: TypeAlias = Callable[[list[str]], int]  # How many of the cells are expected headings.

HEAD_ROWS = 60


def extent(cells: Sequence[str]) -> int:
    """Return the number of cells up to the last one that is filled."""
    return next((place for place in range(len(cells), 0, -1) if cells[place - 1]), 0)


def all_numbers(cells: Sequence[str]) -> bool:
    """Whether every filled cell is a number."""
    return all(is_number(cell) for cell in cells if cell)


def is_numbering(cells: Sequence[str], below: Sequence[str]) -> bool:
    """Whether a row is the header `0,1,2,...` that pandas gives to unnamed columns."""
    indexed = not cells[0]
    labels = cells[indexed:]
    if any(cell != str(place) for place, cell in enumerate(labels)):
        return False
    return indexed or len(labels) >= 5 or (bool(below) and all("." in cell for cell in below))


def find_header(head: Sequence[Row], score: Score) -> tuple[int, int]:
    """Return the place in `head` of the header, or else of the first data, and that row's score.

    The header is the first row as wide as the table, unless a row nearby has more of the expected
    headings. A row of numbers is never taken for a title.
    """
    rows = [cells for _, cells in head]
    filled = [len(cells) - cells.count("") for cells in rows]
    body = len(rows) // 2
    width, typical = median_low(map(extent, rows[body:])), median_low(filled[body:])
    wide = [extent(row) >= width and 2 * n > typical for row, n in zip(rows, filled, strict=True)]
    data = next(
        (i for i, row in enumerate(rows) if (wide[i] or filled[i] > 1) and all_numbers(row)),
        len(rows),
    )
    best = min(wide.index(True) if any(wide) else 0, data)
    # A title can be as wide as a narrow table, whose header is then the last row of words.
    numeric = next((i for i, row in enumerate(rows) if any(map(is_number, row))), 0)
    if numeric - 1 > best and wide[numeric - 1]:
        gap = head[numeric - 1][0] - head[numeric - 2][0] > 1
        if gap or typical <= 2:
            best = numeric - 1
    top = score(rows[best])
    for place, cells in enumerate(rows[:data]):
        if place > best and typical > 2 and top and wide[place - 1] and wide[place - 2]:
            break
        distinct = len(set(cells) - {""}) == filled[place]
        if place != best and distinct and filled[place] >= min(2, typical):
            points = score(cells)
            if points > top or (points == top > 0 and place < best):
                best, top = place, points
    return best, top
