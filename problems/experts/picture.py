"""The picture of a combination."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

if TYPE_CHECKING:
    from problems.experts.result import Combination

# Beyond this many experts, the lightest share one band.
_BANDS = 9
# A longer table has its weights averaged over runs of rows, to about this many points.
_POINTS = 1000


def draw(result: "Combination", figure: Figure | None) -> Figure:
    """Draw three panels over the rows, in `figure` or in a new one."""
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(9, 8), layout="constrained")
    top, middle, bottom = figure.subplots(3, sharex=True)
    rows = np.arange(1, result.forecasts.size + 1)

    low, high = np.fmin.reduce(result.advice, axis=1), np.fmax.reduce(result.advice, axis=1)
    marks = [
        top.fill_between(rows, low, high, color="0.8", linewidth=0),
        *top.plot(rows, result.forecasts, linewidth=1),
        *top.plot(rows, result.outcomes, "k.", markersize=3),
    ]
    _legend(top, marks, ["range of the experts", "combination", "outcome"])
    top.set_ylabel(str(result.target), parse_math=False)

    _draw_weights(middle, result)

    excess = result._excess()
    curves = [bottom.plot(rows[result.scored], curve)[0] for curve in excess.values()]
    bottom.axhline(0, color="grey", linestyle=":", linewidth=1)
    _legend(
        bottom, curves, [f"best expert, {result.best_expert}", "plain average", "best fixed mix"]
    )
    loss = result.combiner._loss.name
    bottom.set(xlabel="row", ylabel=f"total {loss} loss less the rival's\n(below 0 is better)")
    return figure


def _draw_weights(axes: Axes, result: "Combination") -> None:
    rows = np.flatnonzero(~np.isnan(result.forecasts))
    axes.set(ylabel="weight", ylim=(0, 1))
    axes.margins(x=0.01)
    if not rows.size:
        return
    starts = np.arange(0, rows.size, -(-rows.size // _POINTS))
    sizes = np.diff(starts, append=rows.size)
    bands = np.add.reduceat(result.weights[rows], starts).T / sizes
    names = list(map(str, result.experts))
    if len(names) > _BANDS + 1:
        order = np.argsort(-bands.sum(axis=1))
        heavy, light = np.sort(order[:_BANDS]), order[_BANDS:]
        bands = np.vstack([bands[heavy], bands[light].sum(axis=0)])
        names = [*(names[i] for i in heavy), f"{light.size} others"]
    edges = np.append(rows[starts] + 0.5, rows[-1] + 1.5)
    stack = axes.stackplot(edges, np.column_stack([bands, bands[:, -1]]), step="post", alpha=0.85)
    _legend(axes, stack[::-1], names[::-1])


def _legend(axes: Axes, marks: list[Any], names: list[str]) -> None:
    """Put a legend beside the panel. Names are cut short, and never read as formulas."""
    short = [name if len(name) <= 32 else name[:29] + "..." for name in names]
    legend = axes.legend(
        marks, [" "] * len(short), loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    for text, name in zip(legend.get_texts(), short, strict=True):
        text.set(text=name, parse_math=False)
