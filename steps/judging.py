"""Measures a model's folder on the judged rows and the test rows, and writes its report."""

from itertools import compress
from pathlib import Path
from typing import Any

from sana.analysis.evaluation.answers import Answer, judged_answers, score
from sana.analysis.evaluation.metrics import Confusion
from sana.analysis.evaluation.validation import validation_metrics
from sana.analysis.reports.pair_report import write_pair_report
from sana.analysis.reports.training_report import training_report
from sana.core import events
from sana.core.errors import count
from sana.core.files import write_files
from sana.corpus.dataset import Dataset
from sana.corpus.splits import text_key
from sana.serving.runtime.predictor import Predictor, Translator, load_predictor
from sana.steps.fitting import EXPORT
from sana.training.fitted import History
from sana.training.path import Annotated

# The validation metrics that a run records. TFMA must know their names in advance.
METRIC_NAMES = (
    "rows",
    "accuracy",
    "accuracy_low",
    "accuracy_high",
    "balanced_accuracy",
    "macro_f1",
    "micro_f1",
    "bleu",
    "chrf",
    "exact_match",
    "row_chrf",
    "chance_bar",
    "testable",
)


class Exported:
    """A model's folder, opened. Its SavedModel is loaded when first used."""

    def __init__(self, folder: Path):
        self.predictor: Predictor | Translator = load_predictor(folder / EXPORT, lazily=True)
        self.history = History.read(folder)


def judge(model: Exported, annotated: Annotated) -> list[Answer]:
    return judged_answers(model.predictor, annotated.rows, model.history)


def recorded_metrics(confusion: Confusion, pairs: bool) -> dict[str, Any]:
    metrics = validation_metrics(confusion, pairs)
    found = {name: float(metrics[name]) for name in METRIC_NAMES if name in metrics}
    return found | {"rows": metrics["rows"]}


def score_test_rows(model: Exported, rows: Dataset) -> dict[str, Any] | None:
    """Scores the rows whose texts the model did not learn. Returns None if there are none."""
    learned = {*model.history.trained_keys.tolist(), *model.history.voted_keys.tolist()}
    is_new = [text_key(row.text) not in learned for row in rows]
    if left_out := is_new.count(False):
        events.warn(f"The test score leaves out {count(left_out, 'row')} that the model learned.")
    return score(model.predictor, compress(rows, is_new)) if any(is_new) else None


def write_training_report(
    model: Exported,
    annotated: Annotated,
    judged: list[Answer],
    rounds: dict[str, Any],
    test: dict[str, Any] | None,
    folder: Path,
) -> None:
    """Writes the HTML report, and a classifier's verdict and audit."""
    if isinstance(model.predictor, Translator):
        write_pair_report(
            folder, model.predictor, validation=judged, test_metrics=test, adaptation=rounds
        )
        return
    files = training_report(
        model.predictor,
        train_texts=annotated.data.texts(),
        validation=judged,
        test_metrics=test,
        history=model.history,
        config=rounds["config"],
        word_list=annotated.word_list,
    )
    write_files(folder, files)
