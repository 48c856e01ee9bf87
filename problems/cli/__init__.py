"""The `ftpl` command. Each command imports what it needs when it runs, so `--help` is quick."""

from collections.abc import Sequence

import typer

from problems.cli.terminal import guarded, show_notices

COMMANDS = ("demo", "route", "run", "experts", "classify", "equilibrium", "info")

app = typer.Typer(
    help="Online learning with any offline optimiser. Start with: ftpl demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _root() -> None:
    show_notices()


for _name in COMMANDS:
    if __import__("importlib.util").util.find_spec(f"problems.cli.{_name}"):
        _module = __import__("importlib").import_module(f"problems.cli.{_name}")
        app.command(_name)(guarded(getattr(_module, _name)))


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and exit."""
    app(arguments, prog_name="ftpl")
