"""The page that each training of an encoder-decoder writes."""

import heapq
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sana.analysis.evaluation.answers import Answer, summarise
from sana.analysis.reports import charts
from sana.analysis.reports.pages import render
from sana.core.config import flatten
from sana.core.run_folder import REPORT_PAGE
from sana.corpus.splits import text_key
from sana.serving.runtime.predictor import Translator

_HEAT_MAPS, _MAP_WORDS = 6, 40


def write_pair_report(
    folder: Path,
    translator: Translator,
    *,
    validation: Sequence[Answer],
    test_metrics: dict[str, Any] | None,
    adaptation: dict[str, Any],
) -> None:
    """Writes the page. `adaptation` is the history's report, with the `config`."""
    metrics = {"Validation": summarise(translator, validation)} if validation else {}
    metrics |= {"Test": test_metrics} if test_metrics else {}
    # Drawn by hash, so that they are neither the best nor the worst.
    rows = heapq.nsmallest(
        _HEAT_MAPS, validation, lambda row: (len(row.text.split()) > _MAP_WORDS, text_key(row.text))
    )
    examples = zip(rows, translator.predict(row.text for row in rows), strict=True)
    page = render(
        "pairs.html",
        metrics=metrics,
        lengths=charts.bleu_by_length({name: part["by_length"] for name, part in metrics.items()}),
        epochs=charts.epochs(adaptation["rounds"], "accuracy", "Next subword right"),
        adaptation=adaptation,
        examples=examples,
        shown=_MAP_WORDS,
        settings=flatten(adaptation["config"]),
    )
    (folder / REPORT_PAGE).write_bytes(page)
