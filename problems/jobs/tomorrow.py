"""What is known about the next round: closures and a forecast."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from ftpl.errors import InputError
from ftpl.inputs import Mask, Vector
from problems.jobs.subject import Subject
from problems.tables.names import FROM, TO, fold, quoted
from problems.tables.table import read_table


def read_closures(subject: Subject, given: Iterable[str]) -> Mask:
    """Return what stays open. A name that parallel edges share closes them all."""
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for names in subject.namings():
        for coordinate, name in enumerate(names):
            exact.setdefault(name, []).append(coordinate)
            loose.setdefault(fold(name), []).append(coordinate)

    def find(name: str) -> list[int] | None:
        return exact.get(name) or loose.get(fold(name))

    available = np.ones(subject.oracle.dim, dtype=np.bool_)
    for text in given:
        if find(text) or not os.path.isfile(text):
            parts = [text] if find(text) else text.replace(";", ",").split(",")
            listed = [(part.strip(), "--closed") for part in parts if part.strip()]
        else:
            listed = list(_listed_in(Path(text), lambda name: bool(find(name))))
        for name, where in listed:
            if not (found := find(name)):
                raise InputError(
                    f"{where}: nothing is called {quoted(name)}; names look like "
                    f"{quoted(subject.namings()[0][0])}, in quotes for the shell"
                )
            available[found] = False
    return available


def read_forecast(subject: Subject, path: Path) -> Vector:
    """Return the one row of a cost table, with NaN for what it leaves out."""
    rows = list(islice(subject.cost_table(path, partial=True), 2))
    if len(rows) != 1:
        raise InputError(f"--hint {path} must hold one round of costs, the forecast for the next")
    return rows[0].costs


def _listed_in(path: Path, known: Callable[[str], bool]) -> Iterator[tuple[str, str]]:
    """Yield the names in a `from,to` table or a list, each with its place."""
    if not path.stat().st_size:
        return
    table = read_table(path)
    tail, head = table.find_any(FROM), table.find_any(TO)
    if tail is not None and head is not None:
        names = [f"{a}->{b}" for a, b in zip(table.text(tail), table.text(head), strict=True)]
    else:
        names = table.text(0)
        # The first row is a heading only if it names nothing, and looks like no edge.
        if known(table.columns[0]) or "->" in table.columns[0]:
            yield from ((name, str(path)) for name in table.columns)
        elif len(table.columns) > 1:
            raise InputError(f"{path} must have the columns from and to, or one column of names")
    yield from ((name, table.where(row)) for row, name in enumerate(names))
