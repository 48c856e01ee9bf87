"""Excel and Parquet files, presented as the records that a CSV file would give."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any

from ftpl.errors import InputError
from problems.tables import files
from problems.tables.delimited import records

_INDEX = "__index_level_"  # What pandas calls an index with no name.
_BATCH_CELLS = 1 << 20


@contextmanager
def _parsing(path: Path, what: str) -> Iterator[Any]:
    with files.open_bytes(path) as file:
        try:
            yield file
        except (InputError, MemoryError):
            raise
        except Exception as error:  # Damage surfaces as almost any class in these parsers.
            raise InputError(f"{path} is not a readable {what} ({error})") from None


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    import openpyxl

    with _parsing(path, "Excel workbook") as file:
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


def parquet_records(path: Path) -> Iterator[tuple[int, str | list[str]]]:
    """Yield the column names as row 0, then the rows. Nested and binary columns are left out."""
    import pyarrow.csv
    import pyarrow.parquet

    with _parsing(path, "Parquet file") as file:
        source = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 14, pre_buffer=False)
        names = [field.name for field in source.schema_arrow if _is_plain(field)]
        names.sort(key=lambda name: not name.startswith(_INDEX))
        yield 0, ["" if name.startswith(_INDEX) else name for name in names]
        size = min(1 << 16, max(16, _BATCH_CELLS // max(1, len(names))))
        number = 0
        for batch in source.iter_batches(size, columns=names, use_threads=False):
            text = io.BytesIO()
            pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
            text.seek(0)
            for _, record in records(io.TextIOWrapper(text, "utf-8"), ",", path):
                number += 1
                yield number, record


def _is_plain(field: Any) -> bool:
    return not field.type.num_fields and "binary" not in str(field.type)
