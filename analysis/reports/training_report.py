"""The page that each training writes, its verdict, and its audit as a word list."""

import heapq
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile
from typing import Any

import numpy as np

from sana.analysis.audit.audit_list import audit_list
from sana.analysis.audit.entries import GROUPS, audit
from sana.analysis.evaluation.answers import Answer, summarise
from sana.analysis.evaluation.metrics import calibration_bins
from sana.analysis.reports import charts
from sana.analysis.reports.findings import findings
from sana.analysis.reports.mistakes import worst_mistakes
from sana.analysis.reports.next_steps import next_steps
from sana.analysis.reports.outcome import Outcome
from sana.analysis.reports.pages import render
from sana.analysis.reports.verdict import VERDICT_FILE, Summary
from sana.core.config import flatten
from sana.core.files import digest
from sana.core.run_folder import AUDITS, REPORT_PAGE
from sana.corpus.labels import names_in
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.splits import text_key
from sana.serving.runtime.predictor import Predictor
from sana.training.classification.entry_records import Record
from sana.training.fitted import History

_SHOWN_CLASSES = 30
# These bound the time that explaining takes.
_AUDIT_TEXTS, _TEXT_CHARACTERS = 2000, 20_000
_AUDIT_CHARACTERS, _COSTLY_AUDIT_CHARACTERS = 1_500_000, 150_000


def training_report(
    predictor: Predictor,
    *,
    train_texts: Iterable[str],
    validation: Sequence[Answer],
    test_metrics: dict[str, Any] | None,
    history: History,
    config: dict[str, Any],
    word_list: WordList,
) -> dict[str, bytes]:
    """Returns the page, the audit and the verdict, by their file names."""
    metrics = {"Validation": summarise(predictor, validation)} if validation else {}
    texts = audit_texts(train_texts, predictor.is_costly)
    explained = list(zip(texts, predictor.predict(texts), strict=True))
    records = {entry: Record(*counts) for entry, counts in history.entries.items()}
    audited = audit(word_list, records, config["adaptation"]["rule"], explained)
    editable = audit_list(audited).encode("utf-8", "replace")
    # Named by content, a new list never replaces one that the user has edited.
    audit_file = f"{AUDITS}/{digest(editable)[:8]}.txt"
    sizes = Counter(name for answer in validation for name in names_in(answer.true))
    by_size = sorted(
        metrics["Validation"]["per_class"] if validation else (), key=lambda n: -sizes[n]
    )
    confidence, right = np.array([[a.confidence, a.is_right] for a in validation]).reshape(-1, 2).T
    bins = calibration_bins(confidence, right)
    outcome = Outcome(
        classes=predictor.classes,
        judged=validation,
        validation=metrics.get("Validation"),
        test=test_metrics,
        history=history,
        rule=config["adaptation"]["rule"],
        audit=audited,
        audit_file=audit_file,
    )
    verdict: Summary = {"findings": findings(outcome), "next": next_steps(outcome)}
    page = render(
        "training.html",
        verdict=verdict,
        metrics=metrics | ({"Test": test_metrics} if test_metrics else {}),
        cross_validated=history.plan.is_cross_validated,
        classes=sorted(by_size[:_SHOWN_CLASSES]),
        other_classes=sorted(by_size[_SHOWN_CLASSES:]),
        mix_ups=Counter((a.true, a.predicted) for a in validation if not a.is_right).most_common(),
        bins=bins,
        reliability=charts.reliability(bins) if validation else "",
        epochs=charts.epochs(history.rounds, "accuracy", "Accuracy") if validation else "",
        adaptation=history.report() | {"config": config},
        audit=audited,
        audit_file=audit_file,
        groups=GROUPS,
        rules=history.rules,
        mistakes=list(worst_mistakes(predictor, validation)),
        settings=flatten(config),
    )
    return {REPORT_PAGE: page, audit_file: editable, VERDICT_FILE: json.dumps(verdict).encode()}


def audit_texts(texts: Iterable[str], is_costly: bool) -> list[str]:
    """Samples the texts to explain by hash, since rows are often sorted by class."""
    characters = _COSTLY_AUDIT_CHARACTERS if is_costly else _AUDIT_CHARACTERS
    chosen = heapq.nsmallest(_AUDIT_TEXTS, (text[:_TEXT_CHARACTERS] for text in texts), text_key)
    totals = accumulate(map(len, chosen))
    return chosen[: len(list(takewhile(lambda total: total <= characters, totals)))]
