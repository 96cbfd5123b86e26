from collections import Counter

import numpy as np
import pytest
from sklearn import metrics

from sana.analysis.evaluation.metrics import (
    calibration_error,
    chance_bar,
    classification_metrics,
    per_class,
)
from sana.runs.comparison import Comparison


def wilson(share, rows, z=1.959964):
    middle, half = (
        share + z**2 / (2 * rows),
        z * np.sqrt(share * (1 - share) / rows + (z / rows) ** 2 / 4),
    )
    scale = 1 + z**2 / rows
    return {"accuracy_low": (middle - half) / scale, "accuracy_high": (middle + half) / scale}


@pytest.mark.filterwarnings("ignore:y_pred contains")
@pytest.mark.parametrize("seed", range(5))
def test_metrics_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    true, predicted = random.choice(list("abc"), 40), random.choice(list("bcd"), 40)
    assert classification_metrics(Counter(zip(true, predicted, strict=True))) == pytest.approx(
        {
            "rows": 40,
            "accuracy": metrics.accuracy_score(true, predicted),
            **wilson(metrics.accuracy_score(true, predicted), 40),
            "balanced_accuracy": metrics.balanced_accuracy_score(true, predicted),
            "macro_f1": metrics.f1_score(true, predicted, average="macro"),
        }
    )


@pytest.mark.parametrize("seed", range(3))
def test_multi_label_metrics_equal_scikit_learns(seed):
    true, predicted = np.random.default_rng(seed).random((2, 60, 3)) < 0.4
    sets = ([tuple(np.array(list("abc"))[row]) for row in table] for table in (true, predicted))
    confusion = Counter(zip(*sets, strict=True))
    balanced = map(metrics.balanced_accuracy_score, true.T, predicted.T)
    assert classification_metrics(confusion) == pytest.approx(
        {
            "rows": 60,
            "accuracy": metrics.accuracy_score(true, predicted),
            **wilson(metrics.accuracy_score(true, predicted), 60),
            "balanced_accuracy": np.mean(list(balanced)),
            "macro_f1": metrics.f1_score(true, predicted, average="macro"),
            "micro_f1": metrics.f1_score(true, predicted, average="micro"),
        }
    )
    ours = [
        [c["precision"], c["recall"], c["f1"], c["rows"]] for c in per_class(confusion).values()
    ]
    np.testing.assert_allclose(
        np.transpose(ours), metrics.precision_recall_fscore_support(true, predicted)
    )
    assert 0.5 < chance_bar(Counter({pair: 5 * n for pair, n in confusion.items()})) < 0.56


def test_calibration_error_weighs_each_bin_by_its_rows():
    confidence, right = np.array([1, 1, 1, 1, 0.55]), np.array([1, 1, 1, 0, 1], bool)
    assert calibration_error(confidence, right) == pytest.approx(0.8 * 0.25 + 0.2 * 0.45)


def test_guessing_rarely_clears_the_bar():
    random = np.random.default_rng(0)
    cleared = 0
    for _ in range(400):
        true, guesses = random.choice(3, 300, p=[0.6, 0.3, 0.1]), random.choice(3, 300)
        confusion = Counter(zip(true, guesses, strict=True))
        cleared += classification_metrics(confusion)["balanced_accuracy"] > chance_bar(confusion)
    assert 0 < cleared < 20


@pytest.mark.parametrize(
    ("counts", "worse"),
    [
        ((500, 400, 60, 10), True),
        ((20, 14, 4, 1), False),
        ((90_000, 80_000, 400, 200), False),
        ((0, 0, 0, 0), False),
    ],
)
def test_clearly_worse_is_both_large_and_beyond_luck(counts, worse):
    rows, both, only_old, only_new = counts
    kinds = [both, only_old, only_new, rows - both - only_old - only_new]
    old, new = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], kinds, 1)
    assert Comparison(old, new).clearly_worse == worse
