"""The judged rows' metrics, beside what luck could reach."""

from collections import Counter
from typing import Any

from sana.analysis.evaluation.metrics import Confusion, chance_bar, classification_metrics
from sana.analysis.evaluation.text_metrics import chance_figures, text_metrics


def validation_metrics(confusion: Confusion, pairs: bool) -> dict[str, Any]:
    """Returns the judged rows' metrics, with the score that luck could reach as `chance_bar`."""
    if not confusion:
        return {"rows": 0}
    if pairs:
        written = [(str(output), str(target)) for target, output in Counter(confusion).elements()]
        return text_metrics(written) | chance_figures(written)
    perfect = Counter((true, true) for true, _ in Counter(confusion).elements())
    bars = {"chance_bar": chance_bar(confusion), "testable": float(chance_bar(perfect) < 1)}
    return classification_metrics(confusion) | bars
