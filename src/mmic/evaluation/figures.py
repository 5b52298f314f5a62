"""Figures, drawn without a display."""

import io
from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure


def canvas(width: float, height: float) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def confusion_figure(matrix: Sequence[Sequence[int]], names: Sequence[str], title: str) -> Figure:
    counts = np.array(matrix)
    shares = counts / counts.sum(1, keepdims=True).clip(1)
    figure, axes = canvas(4.4, 3.6)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, str(count), ha="center", va="center", color=colour)
    axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Predicted", ylabel="Actual", title=title)
    return figure


def svg(figure: Figure) -> str:
    """The same figure always gives the same text."""
    text = io.StringIO()
    with rc_context({"svg.hashsalt": "mmic", "svg.fonttype": "none"}):
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()


def line_figure(means: pd.DataFrame, deviations: pd.DataFrame, x: str, y: str) -> Figure:
    """A line for each column, in a band of one standard deviation."""
    figure, axes = canvas(6.4, 3.8)
    places = np.arange(len(means))
    for name, marker in zip(means, cycle("os^vDP")):
        (line,) = axes.plot(places, means[name], marker=marker, label=name)
        low, high = means[name] - deviations[name], means[name] + deviations[name]
        axes.fill_between(places, low, high, color=line.get_color(), alpha=0.12, linewidth=0)
    axes.set_xticks(places, means.index.astype(str))
    axes.set(xlabel=x, ylabel=y)
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def cost_figure(points: dict[str, tuple[float, float]]) -> Figure:
    """Each model's seconds and score."""
    figure, axes = canvas(6.4, 4.2)
    for (name, point), marker in zip(points.items(), cycle("os^vDPX")):
        axes.scatter(*point, marker=marker, label=name)
    axes.set(xscale="log", xlabel="Seconds to score a post", ylabel="F1")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    return figure
