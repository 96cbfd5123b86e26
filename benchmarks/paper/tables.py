"""Each table of docs/reproduction.md, with the paper's figures beside ours."""

from collections.abc import Iterable, Sequence
from itertools import product

import accuracy_runs
import analysis_runs
import explanation_runs
import numpy as np
from bench import COMPARED, SEEDS, SETS, TITLES, Bench
from scipy import stats

NOT_RUN = "not run"
PAPER_SPACE = {"sst2": "208K, 16K, 92.3%", "imdb": "5M, 124K, 97.5%", "20ng": "232K, 22K, 90.5%"}
PAPER_BERT = (91.67, 94.10, 93.25)
PAPER_ACCURACY = {
    "unsupervised": (83.96, 88.07, 86.04),
    "distilled": (83.53, 86.93, 85.12),
    "distilled-sana": (84.35, 88.03, 88.23),
    "task": (85.12, 89.30, 87.19),
    "task-control": None,
    "task-sana": (85.72, 90.10, 89.13),
}
PAPER_ATTACK = {
    "sst2": ("47.2 → 47.8", "50.3 → 48.3", "49.9 → 49.7"),
    "imdb": ("68.8 → 64.1", "69.2 → 65.0", "69.4 → 65.2"),
    "20ng": ("47.7 → 48.3", "48.7 → 48.2", "48.1 → 48.3"),
}
PAPER_SHAPLEY = (52.62, 12.69, 8.86)
CONTRASTS = [
    ("task", "unsupervised"),
    ("task-sana", "task"),
    ("task-sana", "task-control"),
    ("distilled", "unsupervised"),
    ("distilled-sana", "distilled"),
]
THRESHOLDS = (0.003, 0.03, 0.1)


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, cells))} |" for cells in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def table_1(bench: Bench) -> str:
    def row(name: str) -> list:
        if not (found := bench.result(f"space-{name}", analysis_runs.annotation_space, name)):
            return [NOT_RUN] * 3
        words, distinct = found["words"], found["distinct"]
        return [f"{words:,}", f"{distinct:,}", f"{1 - distinct / words:.1%}"]

    header = ["", "Sample-level", "Task-level", "Reduction", "The paper"]
    return markdown(header, ([title, *row(n), PAPER_SPACE[n]] for n, title in SETS.items()))


def table_2(bench: Bench) -> str:
    runs = {(name, arm): _runs(bench, name, arm) for name, arm in product(SETS, PAPER_ACCURACY)}

    def scores(name: str, arm: str) -> np.ndarray:
        return np.array([100 * run["accuracy"] if run else np.nan for run in runs[name, arm]])

    def cell(name: str, arm: str) -> str:
        found = scores(name, arm)[~np.isnan(scores(name, arm))]
        if not len(found):
            return NOT_RUN
        spread = f" ± {found.std(ddof=1):.1f}" if len(found) > 1 else ""
        return f"{found.mean():.1f}{spread}" + f" ({len(found)} of {SEEDS[name]} seeds)" * (
            len(found) < SEEDS[name]
        )

    def difference(name: str, arm: str, other: str) -> str:
        gains = scores(name, arm) - scores(name, other)
        gains = gains[~np.isnan(gains)]
        if len(gains) < 2:
            return _signed(gains[0]) if len(gains) else NOT_RUN
        half = stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains)
        return f"{_signed(gains.mean())} ± {half:.1f}"

    def beside(ours: Iterable[str], paper: Iterable[str | float]) -> list[str]:
        theirs = (part if isinstance(part, str) else f"{part:.2f}" for part in paper)
        return [part for pair in zip(ours, theirs, strict=True) for part in pair]

    def paper_gains(arm: str, other: str) -> list[str]:
        if not PAPER_ACCURACY[other]:
            return [""] * 3
        return [_signed(gain) for gain in np.subtract(PAPER_ACCURACY[arm], PAPER_ACCURACY[other])]

    header = ["", *beside(SETS.values(), ["Paper"] * 3)]
    rows = [
        [TITLES[arm], *beside((cell(n, arm) for n in SETS), paper or [""] * 3)]
        for arm, paper in PAPER_ACCURACY.items()
    ]
    bert = bench.result("accuracy-sst2-bert", accuracy_runs.bert)
    rows.append(["BERT-base", *beside([_accuracy(bert), NOT_RUN, NOT_RUN], PAPER_BERT)])
    gains = [
        [
            f"{TITLES[arm]} − {TITLES[other].lower()}",
            *beside((difference(n, arm, other) for n in SETS), paper_gains(arm, other)),
        ]
        for arm, other in CONTRASTS
    ]
    facts = [
        [f"{TITLES[arm]}: {title}", *(describe(runs[name, arm]) for name in SETS)]
        for title, describe, arms in [
            ("words passed", _pass_rates, ("distilled-sana", "task-sana")),
            ("epochs", _epochs, ("unsupervised", "task", "task-control", "task-sana")),
        ]
        for arm in arms
    ]
    tables = [(header, rows), (["Difference", *header[1:]], gains), (["", *SETS.values()], facts)]
    return "\n\n".join(markdown(*table) for table in tables)


def thresholds(bench: Bench) -> str:
    runs = {
        str(epsilon): bench.result(f"threshold-{epsilon}", accuracy_runs.threshold, epsilon)
        for epsilon in THRESHOLDS
    }
    for title, arm in {"0.3, the paper's": "task-sana", "Equal epochs": "task-control"}.items():
        runs[title] = _run(bench, "sst2", 0, arm)
    rows = (
        [title, _pass_rates([run]), f"{100 * run['validation_accuracy'][-1]:.1f}", _accuracy(run)]
        if run
        else [title, *[NOT_RUN] * 3]
        for title, run in runs.items()
    )
    return markdown(["ε", "Words passed", "Validation", "Test"], rows)


def two_layers(bench: Bench) -> str:
    def row(residual: bool) -> list[str]:
        kind = "residual" if residual else "stacked"
        runs = [
            bench.result(f"layers-{kind}-{arm}", accuracy_runs.two_layers, residual, arm)
            for arm in ("task", "task-sana")
        ]
        gain = _signed(100 * (runs[1]["accuracy"] - runs[0]["accuracy"])) if all(runs) else NOT_RUN
        return [kind.title(), *map(_accuracy, runs), gain, "+0.83" if residual else "+0.47"]

    header = ["Two layers", TITLES["task"], TITLES["task-sana"], "Gain", "The paper's gain"]
    return markdown(header, map(row, (False, True)))


def table_3(bench: Bench) -> str:
    def row(title: str, found: dict | None, paper: Sequence[str] = ("", "", "")) -> list[str]:
        if not found:
            return [title, *[NOT_RUN] * 4]
        tried = f" of {found['attacked']:,}" if "attacked" in found else ""
        cells = (
            f"{100 * before:.1f} → {100 * after:.1f}" + f" ({theirs})" * bool(theirs)
            for (before, after), theirs in zip(found["accuracy"].values(), paper, strict=True)
        )
        return [title, f"{found['pairs']}{tried}", *cells]

    rows = [
        row(title, bench.result(f"attack-{name}", analysis_runs.attack, name), PAPER_ATTACK[name])
        for name, title in SETS.items()
    ]
    rows.append(row("IMDB, people's edits", bench.result("edits", analysis_runs.human_edits)))
    return markdown(["", "Pairs", *(TITLES[arm] for arm in COMPARED)], rows)


def table_4(bench: Bench) -> str:
    runs = [bench.result(f"shapley-{arm}", analysis_runs.shapley, arm) for arm in COMPARED]
    rows = [
        [title, *(f"{run[key]:.2f}" if run else NOT_RUN for run in runs)]
        for key, title in {"attention": "Its attention", "even": "Even attention"}.items()
    ]
    return markdown(["", *(TITLES[arm] for arm in COMPARED)], [*rows, ["Paper", *PAPER_SHAPLEY]])


def explanations(bench: Bench) -> str:
    """The runs named costs-* need the machine to themselves."""

    def row(method: str, found: dict, cost: str) -> list[str]:
        figures = (found[key] for key in ("comprehensiveness", "sufficiency", "auprc"))
        texts = f"{found['texts']:,}"
        return [method, texts, *(f"{x:.3f}".replace("-", "−") for x in figures), cost]

    def cost(timed: dict | None, method: str) -> str:
        return f"{1000 * timed[method]['seconds']:,.1f}" if timed else NOT_RUN

    tables, runs = [], explanation_runs
    for name in runs.SPLITS:
        found = bench.result(f"explanations-{name}", runs.compare, name, runs.TEXTS[name]) or {}
        timed = bench.result(f"costs-{name}", runs.compare, name, runs.TIMED_TEXTS[name])
        rows = [row(method, part, cost(timed, method)) for method, part in found.items()]
        if whole := bench.result(f"evidence-{name}", runs.every_text, name):
            rows.append(row("Evidence, on every text", whole, ""))
        header = [name, "Texts", "Comprehensiveness ↑", "Sufficiency ↓", "AUPRC ↑", "ms a text"]
        tables.append(markdown(header, rows or [[NOT_RUN] * len(header)]))
    return "\n\n".join(tables)


def _run(bench: Bench, name: str, seed: int, arm: str) -> dict | None:
    return bench.result(f"accuracy-{name}-{seed}-{arm}", accuracy_runs.arm, name, seed, arm)


def _runs(bench: Bench, name: str, arm: str) -> list[dict | None]:
    return [_run(bench, name, seed, arm) for seed in range(SEEDS[name])]


def _accuracy(run: dict | None) -> str:
    return f"{100 * run['accuracy']:.1f}" if run else NOT_RUN


def _pass_rates(runs: list[dict | None]) -> str:
    rates = [100 * rate for run in runs if run for rate in run["pass_rates"]]
    if not rates:
        return "" if any(runs) else NOT_RUN
    return f"{min(rates):.2f}–{max(rates):.2f}%" if any(rates) else "none"


def _epochs(runs: list[dict | None]) -> str:
    return ", ".join(str(sum(run["epochs"])) for run in runs if run) or NOT_RUN


def _signed(value: float) -> str:
    return f"{round(value, 1) + 0.0:+.1f}".replace("-", "−")
