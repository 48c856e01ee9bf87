"""Writing CSV files that are safe to open in a spreadsheet."""

import csv
import gzip
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from ftpl.errors import InputError
from problems.tables.files import PathLike

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"[-+](\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def write_csv(path: PathLike, header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    """Stream `rows` to a UTF-8 file, which replaces `path` only once it is complete.

    Text that a spreadsheet would run as a formula gets a leading apostrophe. None and NaN become
    empty cells, and a name that ends in `.gz` is gzipped.
    """
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not an ordinary file")
    draft = target.with_name(f".{os.urandom(8).hex()}.tmp")
    opener = gzip.open if target.suffix.lower() == ".gz" else open
    try:
        with opener(draft, "xt", encoding="utf-8", errors="replace", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(map(_cell, header))
            writer.writerows(map(_cell, row) for row in rows)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if draft.exists():
            draft.unlink()


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    text = str(value)
    if isinstance(value, float | int) or not _FORMULA.match(text) or _SIGNED_NUMBER.fullmatch(text):
        return text
    return "'" + text
