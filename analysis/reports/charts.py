"""Charts as SVG. Series differ in shape as well as in Okabe and Ito's colour-blind-safe hues."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from sana.analysis.evaluation.text_metrics import LENGTH_GROUPS

_HUES = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#000000")
_MARKERS, _DASHES = "os^Dv", ("-", "--", "-.", ":", "-")
_GREY = "#767676"
_WIDTH = 4.4  # Inches. A wider chart's text is too small to read on a phone.


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def style(series: int) -> dict[str, Any]:
    return {"color": _HUES[series], "marker": _MARKERS[series], "linestyle": _DASHES[series]}


def svg(figure: Figure) -> str:
    """The same figure always gives the same text."""
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    stream = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "sana"}):
        figure.savefig(
            stream, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return "<svg" + stream.getvalue().partition("<svg")[2]


def reliability(bins: Sequence[tuple[float, float, int]]) -> str:
    """Each bin has its mean confidence, its accuracy and its rows."""
    figure = new_figure(_WIDTH, 3.2)
    axes = figure.subplots()
    confidence, accuracy, rows = np.array(bins).T
    low = min(confidence.min(), accuracy.min(), 0.5) - 0.03
    axes.plot([low, 1], [low, 1], color=_GREY, linestyle="--", linewidth=1)
    axes.scatter(confidence, accuracy, 15 + 250 * rows / rows.max(), _HUES[0], alpha=0.8)
    axes.set(xlabel="Confidence", ylabel="Answers that were right")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(_percent)
    return svg(figure)


def epochs(rounds: Sequence[Mapping[str, Any]], metric: str, title: str) -> str:
    figure = new_figure(_WIDTH, 3.2)
    axes = figure.subplots()
    history = [epoch for entry in rounds for epoch in entry["epochs"]]
    for series, (split, name) in enumerate(
        {"validation": "Validation", "train": "Training"}.items()
    ):
        values = [epoch[split][metric] for epoch in history if epoch[split]]
        if values:
            axes.plot(range(1, len(values) + 1), values, label=name, markersize=4, **style(series))
    for end in np.cumsum([len(entry["epochs"]) for entry in rounds[:-1]]):
        axes.axvline(end + 0.5, color=_GREY, linewidth=0.7)
    axes.set(xlabel="Epoch", ylabel=title)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(_percent)
    axes.legend(frameon=False)
    return svg(figure)


def intervals(differences: Mapping[str, Mapping[str, float]]) -> str:
    """Each difference has a `mean`, a `low` and a `high`, as fractions."""
    figure = new_figure(_WIDTH, 0.7 + 0.5 * len(differences))
    axes = figure.subplots()
    mean, low, high = (
        np.array([100 * part[key] for part in differences.values()])
        for key in ("mean", "low", "high")
    )
    axes.axvline(0, color=_GREY, linewidth=1)
    spread = [mean - low, high - mean]
    axes.errorbar(mean, range(len(mean)), xerr=spread, fmt="o", color=_HUES[0], capsize=4)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    for row, name in enumerate(differences):
        axes.text(0.02, row - 0.25, name, transform=axes.get_yaxis_transform(), bbox=backing)
    axes.set(xlabel="Points of accuracy, with 95% intervals", yticks=[])
    axes.set_ylim(len(differences) - 0.6, -0.7)
    return svg(figure)


def draw_curves(axes: Axes, curves: Mapping[str, Mapping[int, float]]) -> None:
    """Each curve maps a number of training rows to an accuracy."""
    for series, (name, points) in enumerate(curves.items()):
        axes.plot(list(points), list(points.values()), label=name, **style(series))
    sizes = sorted({size for points in curves.values() for size in points})
    axes.set(xscale="log", xlabel="Labelled rows", ylabel="Test accuracy")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(_percent)
    axes.legend(frameon=False)


def learning_curves(curves: Mapping[str, Mapping[int, float]]) -> str:
    figure = new_figure(_WIDTH, 3.6)
    draw_curves(figure.subplots(), curves)
    return svg(figure)


def label_curves(labels: Sequence[int], curves: Mapping[str, Sequence[float]]) -> str:
    """Spaces the points evenly, since a logarithmic axis has no place for no labels."""
    figure = new_figure(_WIDTH, 3.6)
    axes = figure.subplots()
    for series, (name, values) in enumerate(curves.items()):
        axes.plot(range(len(labels)), values, label=name, **style(series))
    axes.set_xticks(range(len(labels)), [f"{count:,}" for count in labels])
    axes.set(xlabel="Labelled rows; the rest are unlabelled", ylabel="Test accuracy")
    axes.yaxis.set_major_formatter(_percent)
    axes.legend(frameon=False)
    return svg(figure)


def bleu_by_length(curves: Mapping[str, Sequence[Mapping[str, Any]]]) -> str:
    """Each curve lists groups of rows, shortest first, with their `words` and `bleu`."""
    figure = new_figure(_WIDTH, 3.2)
    axes = figure.subplots()
    named = {group["words"] for groups in curves.values() for group in groups}
    names = [name for name in LENGTH_GROUPS if name in named]
    for series, (name, groups) in enumerate(curves.items()):
        places = [names.index(group["words"]) for group in groups]
        axes.plot(places, [group["bleu"] for group in groups], label=name, **style(series))
    axes.set_xticks(range(len(names)), names)
    axes.set(xlabel="Source words", ylabel="BLEU", ylim=(0, 1.1 * axes.get_ylim()[1]))
    axes.legend(frameon=False)
    return svg(figure)


def _percent(value: float, _: float) -> str:
    return f"{round(100 * value, 2) + 0.0:g}%"
