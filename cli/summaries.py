"""Lines of text that several commands print."""

from collections.abc import Iterator
from typing import Any

from sana.core.errors import count, printable, quote_all


def metrics_line(metrics: dict[str, Any]) -> str:
    if not metrics["rows"]:
        return "nothing could be measured, and the probabilities are not calibrated"
    if "bleu" in metrics:
        scores = f"BLEU {metrics['bleu']:.1f}, chrF {metrics['chrf']:.1f}"
        exact = f"exactly right {metrics['exact_match']:.1%}"
        return f"{scores}, {exact} on {count(metrics['rows'], 'row')}"
    right = "{accuracy:.1%} (95% interval {accuracy_low:.1%} to {accuracy_high:.1%})".format(
        **metrics
    )
    lead = f"accuracy {right}, balanced accuracy {metrics['balanced_accuracy']:.1%}"
    if "micro_f1" in metrics:
        lead = f"all labels right {right}, micro F1 {metrics['micro_f1']:.1%}"
    return f"{lead}, macro F1 {metrics['macro_f1']:.1%} on {count(metrics['rows'], 'row')}"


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
