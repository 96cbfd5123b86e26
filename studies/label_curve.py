"""Accuracy from no labels to all of them, with the other rows as unlabelled texts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sana.analysis.evaluation.answers import right_answers
from sana.analysis.evaluation.intervals import paired_difference
from sana.core.encoders import PRETRAINED
from sana.corpus.labels import UNLABELLED, names_in
from sana.corpus.reading.row import Row
from sana.serving.runtime.live_predictor import LivePredictor
from sana.studies.arms import Arms, Run

# Each control switches off one part, and keeps all else.
ARMS: dict[str, tuple[str, dict[str, object]]] = {
    "adapted": ("The list, adapted", {}),
    "unsupervised": ("Without the attention loss", {"supervision.weight": 0.0}),
    "control": ("Without the counterfactual test", {"adaptation.rule": "control"}),
}
_LABELS_A_CLASS = (0, 1, 8, 64)


def curve_sizes(arms: Arms) -> list[int]:
    """Returns the labels a class at each point, or none if this model cannot do without labels."""
    config, found = arms.config, arms.materials
    is_frozen = config.model.encoder in PRETRAINED and not config.training.pretrained_learning_rate
    if not (is_frozen and found.lexicon and not found.start.earlier):
        return []
    largest = max(Counter(name for row in found.rows for name in names_in(row.label)).values())
    return [*(size for size in _LABELS_A_CLASS if size < largest), largest]


def label_curve(arms: Arms, seeds: Sequence[int]) -> Iterator[dict[str, Any]]:
    found = arms.materials
    for size in curve_sizes(arms):
        right = {
            arm: np.array(
                [_saved_answers(arms, Run(f"few-{arm}", size, seed), arm) for seed in seeds]
            )
            for arm in ARMS
        }
        yield {
            "labels": sum(
                row.label != UNLABELLED for row in _partly_labelled(found.rows, size, seeds[0])
            ),
            "accuracy": {arm: float(flags.mean()) for arm, flags in right.items()},
            "differences": {
                arm: paired_difference(right["adapted"], right[arm]) for arm in list(ARMS)[1:]
            },
        }


def _saved_answers(arms: Arms, run: Run, arm: str) -> list[bool]:
    title, changes = ARMS[arm]
    name = arms.scores_name(run, {"test": arms.materials.tests["test"]})
    step = f"{title}, {run.size:,} labels a class, seed {run.seed}"
    return arms.saved(step, name, lambda: _answers(arms, run, changes))


def _answers(arms: Arms, run: Run, changes: dict[str, object]) -> list[bool]:
    lexicon = arms.materials.lexicon
    assert lexicon
    rows, trials = arms.materials.rows, arms.trials(len(arms.materials.rows), run.seed)
    data = {
        "data.classes": sorted({name for row in rows for name in names_in(row.label)}),
        "data.multi_label": isinstance(rows[0].label, tuple),
    }
    trials = replace(
        trials,
        name=f"{trials.name}-{run.arm}-{run.size}",
        rows=_partly_labelled(trials.rows, run.size, run.seed),
        config=trials.config.updated(data | changes),
    )
    predictor = LivePredictor(trials.train(lexicon).model)
    return right_answers(predictor, arms.materials.tests["test"]).tolist()


def _partly_labelled(rows: Sequence[Row], size: int, seed: int) -> list[Row]:
    """Keeps the labels of `size` random rows of each class."""
    counts: Counter[str] = Counter()
    kept = []
    for index in np.random.default_rng(seed).permutation(len(rows)):
        names = names_in(rows[index].label) or ("",)
        is_labelled = any(counts[name] < size for name in names)
        counts.update(names if is_labelled else ())
        kept.append(rows[index] if is_labelled else rows[index]._replace(label=UNLABELLED))
    return kept
