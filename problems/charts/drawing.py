"""A chart in Matplotlib, in the colours that the report's style sheet gives it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from problems.charts.chart import Chart

_BANDS = "#e58a3c", "#3a9e7c", "#dcb432", "#cf5c64", "#5bbcd6", "#8a6a4f", "#8fae3b", "#e39ac4"
_PENS: dict[str, dict[str, Any]] = {
    "learner": {"color": "#1560bd", "linewidth": 2.2},
    "thin": {"linewidth": 1.2},
    "rival": {"color": "#d9730d"},
    "plain": {"color": "#9159b5"},
    "level": {"color": "#566272", "linewidth": 1.0, "linestyle": "--"},
    "dots": {"color": "#17202b", "linestyle": "", "marker": ".", "markersize": 3},
    "range": {"color": "#9cc7ec", "alpha": 0.6},
    "rest": {"color": "#aab2bd"},
    **{f"band{number}": {"color": colour} for number, colour in enumerate(_BANDS)},
}
_LONGEST_NAME = 32


def draw_charts(charts: Sequence[Chart | None], figure: Figure | None) -> Figure:
    """Draw charts one above another, in `figure` or in a new one. None leaves a panel empty."""
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(10, 3 * len(charts)), layout="constrained")
    for axes, chart in zip(figure.subplots(len(charts), sharex=True), charts, strict=True):
        if chart is not None:
            draw_chart(axes, chart, bbox_to_anchor=(1, 1))
        axes.label_outer()
    return figure


def draw_chart(axes: Axes, chart: Chart, **legend: Any) -> None:
    """Draw one chart. `legend` goes to Matplotlib's. Users' names are never read as formulas."""
    marks: list[Any] = []
    for depth, curve in enumerate(chart.curves):
        pen: dict[str, Any] = {"zorder": 2 + len(chart.curves) - depth}
        for style in curve.style.split():
            pen |= _PENS[style]
        if curve.floor is None:
            marks += axes.plot(chart.x, curve.values, **pen)
        else:
            marks.append(axes.fill_between(chart.x, curve.floor, curve.values, lw=0, **pen))
    axes.set(xlabel=chart.unit, xmargin=0, ymargin=chart.margin, axisbelow=True)
    axes.set_title(chart.title, size="medium", parse_math=False)
    axes.set_ylabel(chart.measure, parse_math=False)
    if ticks := chart.dates and chart.ticks():
        places, labels = zip(*ticks, strict=True)
        rows = np.interp(places, chart.across(chart.x), chart.x)
        axes.set_xticks(rows, labels, size="small", parse_math=False)
        axes.set_xlabel("")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#e1e5ea")
    # Matplotlib would leave out a name that begins with an underscore.
    box = axes.legend(marks, [" "] * len(marks), loc="upper left", frameon=False, **legend)
    for text, curve in zip(box.get_texts(), chart.curves, strict=True):
        name = curve.name
        short = f"{name[: _LONGEST_NAME - 11]}...{name[-8:]}"
        text.set(text=name if len(name) <= _LONGEST_NAME else short, parse_math=False)
