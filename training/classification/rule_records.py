"""What each binding entry decides among the training texts, and the labels that it contradicts."""

from typing import Any, TypedDict

import numpy as np

from sana.core import events
from sana.core.errors import count, quote
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.text_model import TextModel
from sana.training.classification.entry_finder import EntryFinder
from sana.training.classification.text_rows import label_table
from sana.training.plan import Plan
from sana.training.rows import Rows

_SHOWN_TEXTS, _SHOWN_CHARACTERS = 100, 300  # For each entry.


class RuleRecord(TypedDict):
    entry: str
    label: str
    decided: int  # Texts.
    overruled: int  # Texts that hold it, where an earlier entry gives another class.
    labelled: int  # Of those decided.
    contradicted: int
    examples: list[dict[str, Any]]  # The `text` and `labels` of contradicted rows.


def rule_records(model: TextModel, rows: Rows, plan: Plan) -> list[RuleRecord]:
    """Warns of contradicted labels, too."""
    if not isinstance(model, TextClassifier) or not (rules := model.rules).entries:
        return []
    outline, hits = model.outline, EntryFinder.of(rows, model).hits(rules.phrases)
    first, names = rules.first(len(rows), hits.texts, hits.phrases), np.array(outline.classes)
    labels, given = label_table(rows, len(names)), np.array(rules.classes)[first]
    is_labelled = np.zeros(len(rows), bool)
    is_labelled[np.concatenate([part for fold in plan.fold_rows() for part in fold])] = True

    def example(row: int) -> dict[str, Any]:
        text = rows.per_row["text"][row].decode()
        shown = text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]}…"
        return {"text": shown, "labels": names[labels[row]].tolist()}

    records = []
    for number, (entry, column) in enumerate(zip(rules.entries, rules.classes, strict=True)):
        holders = np.unique(hits.texts[hits.phrases == number])
        decided = holders if outline.multi_label else holders[given[holders] == column]
        contradicted = decided[is_labelled[decided] & ~labels[decided, column]]
        records.append(
            RuleRecord(
                entry=entry,
                label=outline.classes[column],
                decided=len(decided),
                overruled=len(holders) - len(decided),
                labelled=int(is_labelled[decided].sum()),
                contradicted=len(contradicted),
                examples=list(map(example, contradicted[:_SHOWN_TEXTS])),
            )
        )
    if message := contradictions(records):
        events.warn(message)
    return records


def contradictions(records: list[RuleRecord]) -> str:
    """Returns "" if no label is contradicted."""
    found = sorted((r for r in records if r["contradicted"]), key=lambda r: -r["contradicted"])
    if not found:
        return ""
    worst = found[0]
    others = f" Labels also disagree with {len(found) - 1:,} more." if found[1:] else ""
    return (
        f"The binding entry {quote(worst['entry'])} gives {quote(worst['label'])} to "
        f"{count(worst['contradicted'], 'text')} labelled otherwise, of {worst['labelled']:,} "
        f"labelled.{others} The report lists them; correct the labels, or narrow the entry."
    )
