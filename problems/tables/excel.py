"""Excel workbooks, presented as the records that a CSV file would give."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any

from problems.tables import files


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    with files.parsing(path, "Excel workbook") as file:
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > files.MAX_BYTES:
            raise files.too_large(path)
        with warnings.catch_warnings(action="ignore"):  # They concern styles and extensions.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        yield book


def sheet_titles(path: Path) -> list[str]:
    """Return the titles of a workbook's visible sheets."""
    with _workbook(path) as book:
        return [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]


def excel_records(path: Path, title: str) -> Iterator[tuple[int, str | list[str]]]:
    """Yield the number and cells of each row of a sheet, with formulas as last calculated."""
    with _workbook(path) as book:
        sheet = book[title]
        sheet.reset_dimensions()  # Some programs record a wrong size.
        for number, row in enumerate(sheet.iter_rows(), 1):
            yield number, [_cell_text(cell) for cell in row]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) is int and not cell.number_format.strip("0"):
        return str(value).zfill(len(cell.number_format))  # The format 000 shows 7 as 007.
    return str(value)
