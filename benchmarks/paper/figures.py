"""Each figure of docs/reproduction.md. A function writes the picture, and returns its text."""

from pathlib import Path

import accuracy_runs
import analysis_runs
import numpy as np
from bench import COMPARED, SETS, TITLES, Bench
from tables import NOT_RUN, markdown

from sana.analysis.reports import charts

_CURVE_ARMS = (*COMPARED, "task-control")
CURVES = {
    "imdb": ((200, 500, 1500), _CURVE_ARMS),
    "movies": ((200, 500, 1500), (*_CURVE_ARMS, "sample")),
}


def figure_1(bench: Bench, docs: Path) -> str:
    figure, rows, arms = charts.new_figure(9, 3.6), [], CURVES["movies"][1]
    for axes, (name, (sizes, shown)) in zip(figure.subplots(1, 2), CURVES.items(), strict=True):
        curves: dict[str, dict[int, float]] = {TITLES[arm]: {} for arm in shown}
        for size in sizes:
            cells = dict.fromkeys(arms, "")
            for arm in shown:
                title = f"curve-{name}-{size}-{arm}"
                run = bench.result(title, accuracy_runs.curve_point, name, size, arm)
                cells[arm] = f"{100 * run['accuracy']:.1f}" if run else NOT_RUN
                curves[TITLES[arm]] |= {size: run["accuracy"]} if run else {}
            rows.append([f"{SETS.get(name, name)}, {size:,} rows", *cells.values()])
        if any(curves.values()):
            charts.draw_curves(axes, curves)
        axes.set_title(SETS.get(name, name))
    picture = _save(figure, docs, "figure-1", "Accuracy by the number of training rows")
    return f"{picture}\n\n{markdown(['', *(TITLES[arm] for arm in arms)], rows)}"


def figure_2(bench: Bench, docs: Path) -> str:
    figure, rows = charts.new_figure(10, 6.5), []
    ticks = [f"{edge:g}".removeprefix("0") for edge in analysis_runs.TVD_EDGES[1:]]
    for panels, name in zip(figure.subplots(3, 4, sharex=True, sharey=True), SETS, strict=True):
        cells = []
        for series, arm in enumerate(COMPARED):
            parts = bench.result(f"permutation-{name}-{arm}", analysis_runs.permutations, name, arm)
            cells.append(" / ".join(f"{p['mean']:.3f}" for p in parts) if parts else NOT_RUN)
            for axes, part in zip(panels, parts or (), strict=False):
                shares = 100 * np.array(part["histogram"]) / sum(part["histogram"])
                axes.plot(ticks, shares, label=TITLES[arm], markersize=4, **charts.style(series))
                span = "–".join(map(str, dict.fromkeys(part["words"])))
                axes.set_title(f"{SETS[name]}, {span} words", fontsize=10)
        rows.append([SETS[name], *cells])
    figure.supxlabel("Median TVD under shuffled attention: the upper edge of each bin", fontsize=10)
    figure.supylabel("Texts, %", fontsize=10)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    picture = _save(figure, docs, "figure-2", "Permutation TVD by text length")
    header = ["Mean TVD, shortest to longest", *(TITLES[arm] for arm in COMPARED)]
    return f"{picture}\n\n{markdown(header, rows)}"


def _save(figure: charts.Figure, docs: Path, name: str, description: str) -> str:
    (docs / "images").mkdir(exist_ok=True)
    (docs / f"images/{name}.svg").write_text(charts.svg(figure), "utf-8")
    return f"![{description}](images/{name}.svg)"
