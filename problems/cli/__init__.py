"""The `ftpl` command. Each command imports what it needs when it runs, so `--help` is quick."""

import atexit
import gc
from collections.abc import Sequence

import typer

from problems.cli.classify import classify
from problems.cli.demo import demo
from problems.cli.equilibrium import equilibrium
from problems.cli.experts import experts
from problems.cli.info import info
from problems.cli.route import route
from problems.cli.run import run
from problems.cli.terminal import guarded, show_notices

# Importing makes many lasting objects, and a fleet replaces thousands in each round. Scanning them
# for cycles at Python's own pace, and again at exit, would take a third of a short run.
GC_THRESHOLD = 200_000

app = typer.Typer(
    name="ftpl",
    help="Online learning with any offline optimiser. Start with: ftpl demo",
    callback=show_notices,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _command, _summary in (
    (demo, "Route through a generated city, with no file."),
    (route, "Learn routes through your network."),
    (run, "Learn with an LP, a MIP or your own solver."),
    (experts, "Combine several forecasts into one."),
    (classify, "Predict a two-valued column, row by row."),
    (equilibrium, "Find where selfish traffic settles."),
    (info, "Describe a network."),
):
    app.command(short_help=_summary)(guarded(_command))


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and exit."""
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)
    app(arguments, prog_name="ftpl")
