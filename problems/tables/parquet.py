"""Parquet files, presented as the records that a CSV file would give."""

import io
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, TypeAlias

from problems.tables.delimited import records, split
from problems.tables.files import parsing

_Cells: TypeAlias = str | list[str]

_INDEX = "__index_level_"  # What pandas calls an index with no name.
_HELD_CELLS = 1 << 20


def parquet_records(path: Path) -> Iterator[tuple[int, _Cells]]:
    """Yield the column names as row 0, then the rows. Nested and binary columns are left out."""
    import pyarrow.parquet

    with parsing(path, "Parquet file") as file:
        source = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 14, pre_buffer=False)
        names = [field.name for field in source.schema_arrow if _is_plain(field)]
        names.sort(key=lambda name: not name.startswith(_INDEX))
        yield 0, ["" if name.startswith(_INDEX) else name for name in names]
        groups = (_group(source, group, names, path) for group in range(source.num_row_groups))
        yield from enumerate(chain.from_iterable(groups), 1)


def _group(source: Any, group: int, names: list[str], path: Path) -> Iterator[_Cells]:
    """Yield a row group's rows.

    Arrow holds pages of each column that it reads, and they grow with the group. So a large one is
    read some columns at a time.
    """
    read = partial(_rows, source, group, path)
    width = _how_many(source.metadata.row_group(group).num_rows)
    if width >= len(names):
        return read(names)
    slices = (read(names[start : start + width]) for start in range(0, len(names), width))
    return _side_by_side(slices, _how_many(len(names)))


def _rows(source: Any, group: int, path: Path, names: list[str]) -> Iterator[_Cells]:
    import pyarrow.csv

    size = min(1 << 16, _how_many(len(names)))
    for batch in source.iter_batches(size, [group], names, use_threads=False):
        text = io.BytesIO()
        pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
        text.seek(0)
        yield from (record for _, record in records(io.TextIOWrapper(text, "utf-8"), ",", path))


def _side_by_side(slices: Iterable[Iterator[_Cells]], size: int) -> Iterator[_Cells]:
    """Join the rows of tables that can only be read in turn, holding `size` rows at a time."""
    with tempfile.TemporaryFile() as spill:
        blocks = defaultdict(list)
        for rows in slices:
            numbers = count()
            while block := list(islice(rows, size)):
                blocks[next(numbers)].append(spill.tell())
                spill.write(json.dumps(block).encode() + b"\n")
        for offsets in blocks.values():
            columns = []
            for offset in offsets:
                spill.seek(offset)
                columns.append(json.loads(spill.readline()))
            for parts in zip(*columns, strict=True):
                if all(isinstance(part, str) for part in parts):
                    yield ",".join(parts)
                else:
                    yield [cell for part in parts for cell in split(part, ",")]


def _how_many(length: int) -> int:
    """Return how many rows or columns of that length to hold at once."""
    return max(16, _HELD_CELLS // max(1, length))


def _is_plain(field: Any) -> bool:
    return not field.type.num_fields and "binary" not in str(field.type)
