"""The page that each training writes, and its audit as a word list."""

import heapq
from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from sana.analysis.audit import GROUPS, Record, audit
from sana.analysis.audit_list import audit_list
from sana.analysis.evaluation import Labelled, answers, summarise
from sana.analysis.metrics import calibration_bins
from sana.analysis.reports import charts
from sana.analysis.reports.mistakes import worst_mistakes
from sana.analysis.reports.pages import render
from sana.core.config import flatten
from sana.core.files import digest
from sana.core.run_folder import AUDITS, REPORT_PAGE
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.splits import text_key
from sana.serving.runtime.predictor import Predictor

_SHOWN_CLASSES = 30
# These bound the time that explaining takes.
_AUDIT_TEXTS, _TEXT_CHARACTERS = 2000, 20_000
_AUDIT_CHARACTERS, _BERT_AUDIT_CHARACTERS = 1_500_000, 150_000


def write_training_report(
    folder: Path,
    predictor: Predictor,
    *,
    train_texts: Iterable[str],
    validation: Sequence[Labelled],
    test_metrics: dict[str, Any] | None,
    adaptation: dict[str, Any],
    word_list: WordList,
    records: dict[str, Record],
) -> None:
    """`adaptation` is CounterfactualAdapter's report."""
    config, found = adaptation["config"], list(answers(predictor, validation))
    metrics = summarise(predictor, found)
    budget = _BERT_AUDIT_CHARACTERS if config["model"]["encoder"] == "bert" else _AUDIT_CHARACTERS
    texts = _audit_texts(train_texts, budget)
    explained = list(zip(texts, predictor.predict(texts), strict=True))
    audited = audit(word_list, records, config["adaptation"]["rule"], explained)
    editable = audit_list(audited).encode("utf-8", "replace")
    # Named by content, a new list never replaces one that the user has edited.
    audit_file = f"{AUDITS}/{digest(editable)[:8]}.txt"
    by_size = sorted(metrics["per_class"], key=lambda name: -metrics["per_class"][name]["rows"])
    confidence, right = np.array([[answer.confidence, answer.is_right] for answer in found]).T
    page = render(
        "training.html",
        metrics={"Validation": metrics} | ({"Test": test_metrics} if test_metrics else {}),
        classes=sorted(by_size[:_SHOWN_CLASSES]),
        reliability=charts.reliability(calibration_bins(confidence, right)),
        epochs=charts.epochs(adaptation["rounds"], "accuracy", "Accuracy"),
        adaptation=adaptation,
        audit=audited,
        audit_file=audit_file,
        groups=GROUPS,
        mistakes=list(worst_mistakes(predictor, [text for text, _ in validation], found)),
        settings=flatten(config),
    )
    (folder / AUDITS).mkdir(exist_ok=True)
    (folder / audit_file).write_bytes(editable)
    (folder / REPORT_PAGE).write_bytes(page)


def _audit_texts(texts: Iterable[str], characters: int) -> list[str]:
    """Samples by hash, since rows are often sorted by class."""
    chosen = heapq.nsmallest(_AUDIT_TEXTS, (text[:_TEXT_CHARACTERS] for text in texts), text_key)
    totals = accumulate(map(len, chosen))
    return chosen[: len(list(takewhile(lambda total: total <= characters, totals)))]
