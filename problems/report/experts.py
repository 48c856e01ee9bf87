"""The report of `experts`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from problems.experts.charts import charts_of
from problems.experts.result import Combination
from problems.jobs.figures import amount, counted, relative
from problems.report.page import write_page

_MOST_PENDING = 100


def write_experts_report(
    path: Path, result: Combination, command: str | None = None, warnings: Sequence[str] = ()
) -> None:
    """Write the page of a combination. `command` is the command line that repeats it."""
    summary = result.summary()
    scored, rows = summary["rounds"], counted(summary["rows"], "row")
    write_page(
        path,
        "experts.jinja",
        heading=f"{counted(len(result.experts), 'forecast')} of {result.target}: {rows}"
        + f", {scored:,} of them scored" * (scored < summary["rows"]),
        verdict=_verdict(summary),
        warnings=warnings,
        summary=summary,
        **charts_of(result, summary)._asdict(),
        scores=_scores(summary),
        slept=any(score["rounds"] < scored for score in summary["experts"].values()),
        pending=[
            (_label(result, entry["row"]), amount(entry["forecast"]))
            for entry in summary["pending"][-_MOST_PENDING:]
        ],
        command=command,
        settings={"rule": summary["rule"], "loss": summary["loss"]},
    )


def _verdict(summary: Mapping[str, Any]) -> str:
    if not summary["rounds"]:
        return "No row has both a forecast and an outcome yet."
    own, best = summary["mean_loss"], summary["best_expert"]["mean_loss"]
    size = f"{abs(own / best - 1):.2%}" if best else amount(own)
    how = (
        "the same as" if size in ("0.00%", "0") else f"{size} {'above' if own > best else 'below'}"
    )
    return f"The combination's {summary['loss']} loss was {how} the best expert's in hindsight."


def _scores(summary: Mapping[str, Any]) -> list[list[str]]:
    """Return a row for the combination, each baseline and each expert, the best expert first."""
    best, mix = summary["best_expert"]["mean_loss"], summary["best_mix"]["weights"]

    def row(name: str, score: Mapping[str, Any], *weights: str) -> list[str]:
        loss = score["mean_loss"]
        return [name, amount(loss), relative(loss, best), amount(score["rmse"]), *weights]

    experts = sorted(summary["experts"].items(), key=lambda pair: pair[1]["mean_loss"] or 0)
    return [
        row("combination", summary, "", ""),
        row("plain average", summary["average"], "", ""),
        row("best fixed mix, in hindsight", summary["best_mix"], "", ""),
        *(
            row(name, score, f"{summary['weights'][name]:.1%}", f"{mix[name]:.1%}" if mix else "-")
            for name, score in experts
        ),
    ]


def _label(result: Combination, row: int) -> str:
    cells = " ".join(str(values[row - 1]) for _, values in result.labels[:2]).strip()
    return cells or f"row {row:,}"
