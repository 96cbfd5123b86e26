"""Lines of text that several commands print."""

from collections.abc import Iterator
from typing import Any

from sana.core.errors import count, printable, quote_all
from sana.core.wording import percent


def metrics_line(metrics: dict[str, Any]) -> str:
    if not metrics["rows"]:
        return "nothing could be measured, and the probabilities are not calibrated"
    if "bleu" in metrics:
        scores = f"BLEU {metrics['bleu']:.1f}, chrF {metrics['chrf']:.1f}"
        exact = f"exactly right {percent(metrics['exact_match'])}"
        return f"{scores}, {exact} on {count(metrics['rows'], 'row')}"
    shares = {name: percent(value) for name, value in metrics.items() if isinstance(value, float)}
    right = "{accuracy} (95% interval {accuracy_low} to {accuracy_high})".format(**shares)
    lead = f"accuracy {right}, balanced accuracy {shares['balanced_accuracy']}"
    if "micro_f1" in metrics:
        lead = f"all labels right {right}, micro F1 {shares['micro_f1']}"
    return f"{lead}, macro F1 {shares['macro_f1']} on {count(metrics['rows'], 'row')}"


def coverage_lines(coverage: dict[str, Any]) -> Iterator[str]:
    yield (
        f"Lexicon {printable(coverage['source'])} marks {coverage['word_coverage']:.1%} of the "
        f"words, in {coverage['row_coverage']:.1%} of the texts."
    )
    if coverage["unmatched"]:
        yield (
            f"{coverage['matched_entries']:,} of its {coverage['entries']:,} entries match. "
            f"Unmatched: {quote_all(coverage['unmatched'], 5)}."
        )
