"""A prediction and its evidence, from a local model or a server alike."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sana.core import events
from sana.core.errors import count
from sana.serving.runtime.notebook import prediction_html, predictions_html

_BATCH_CONTRIBUTIONS = 2_000_000


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """One word. `text` is `original[start:end]`; `contribution` is toward the predicted label.

    `contributions` has a value for each of `labels`, or for every class when that was asked for.
    """

    text: str
    start: int
    end: int
    attention: float
    contribution: float
    contributions: dict[str, float] | None = None


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """The contributions plus `bias[label]` equal `logits[label]`.

    `labels` is None unless the model is multi-label, and `abstained` unless it can abstain.
    `blank` says that the text has no word, so that the answer comes from `bias` alone.
    `unfamiliar` says that it is unlike the training texts; models of formats 1 and 2 give None.
    `rule` is the binding entry that decided the answer, if one did.
    `evidence_cut` says that TF Serving gave only the first words, which then do not add up.
    """

    label: str
    labels: list[str] | None = None
    abstained: bool | None = None
    blank: bool = False
    unfamiliar: bool | None = None
    rule: str | None = None
    probabilities: dict[str, float]
    logits: dict[str, float]
    bias: dict[str, float]
    truncated: bool
    evidence_cut: bool = False
    evidence: list[Evidence]

    def to_dict(self) -> dict[str, Any]:
        fields = _present(self) | {"evidence": [_present(word) for word in self.evidence]}
        for flag in ("blank", "evidence_cut"):
            if not fields[flag]:
                del fields[flag]
        return fields

    def _repr_html_(self) -> str:
        return prediction_html(self)


class Predictions(list[Prediction]):
    """A list that shows its first predictions in a notebook."""

    def _repr_html_(self) -> str:
        return predictions_html(self)


def warn_of_blanks(texts: int) -> None:
    if texts:
        events.warn(
            f"No word was read in {count(texts, 'text')}; the answer to a blank text says "
            "nothing about it."
        )


def warn_of_cut_evidence(texts: int) -> None:
    if texts:
        events.warn(
            f"The server gave evidence for only the first words of {count(texts, 'text')}; for "
            "all of it, predict from the run itself."
        )


def explain_signature(all_classes: bool) -> str:
    return "explain_all" if all_classes else "explain"


def all_classes_characters(classes: int) -> int:
    """Returns how much text to explain for every class at once. A character may be a word."""
    return _BATCH_CONTRIBUTIONS // classes


def predictions_from(outputs: Mapping[str, Any]) -> Iterator[Prediction]:
    """Unpacks the columns that the `explain` signatures return."""
    for row, label in enumerate(outputs["label"]):
        classes = [_text(name) for name in outputs["classes"][row]]
        by_class: dict[str, Any] = {
            name: dict(zip(classes, map(float, outputs[name][row]), strict=True))
            for name in ("probabilities", "logits", "bias")
        }
        evidence = [Evidence(**word) for word in json.loads(outputs["evidence"][row])]
        yield Prediction(
            label=_text(label),
            labels=json.loads(outputs["labels"][row]) if "labels" in outputs else None,
            abstained=bool(outputs["abstained"][row]) if "abstained" in outputs else None,
            truncated=bool(outputs["truncated"][row]),
            evidence_cut="evidence_cut" in outputs and bool(outputs["evidence_cut"][row]),
            unfamiliar=bool(outputs["unfamiliar"][row]) if "unfamiliar" in outputs else None,
            rule=(_text(outputs["rule"][row]) or None) if "rule" in outputs else None,
            blank=not evidence,
            evidence=evidence,
            **by_class,
        )


def _present(record: Evidence | Prediction) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if value is not None}


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value
