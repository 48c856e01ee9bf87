"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Option

Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Seed = Annotated[int, Option(min=0, help="Seed of every random draw.")]
Report = Annotated[
    Path | None, Option(metavar="FILE", help="Write a self-contained HTML page of the run.")
]
