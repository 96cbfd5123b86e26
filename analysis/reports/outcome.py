"""What a training found, as the verdict draws on it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sana.analysis.audit.entries import Audit
from sana.analysis.evaluation.answers import Answer
from sana.analysis.evaluation.validation import validation_metrics
from sana.analysis.reports.controls import Gain, control_gains
from sana.training.fitted import History


@dataclass(frozen=True, kw_only=True)
class Outcome:
    classes: Sequence[str]
    judged: Sequence[Answer]
    validation: dict[str, Any] | None  # The metrics of `judged`.
    test: dict[str, Any] | None
    history: History
    rule: str  # The setting adaptation.rule.
    audit: Audit
    audit_file: str

    @cached_property
    def gains(self) -> dict[str, Gain]:
        return control_gains(self.history.arrays, self.judged, self.classes)

    @property
    def has_list(self) -> bool:
        """Rationales, entities and a distilled model mark words too, without any entries."""
        was_tested = any(entry.get("tested_words") for entry in self.history.rounds)
        return bool(self.audit.word_list.weights or was_tested or self.gains)

    @property
    def unlabelled_answers(self) -> Counter[str]:
        return Counter(self.history.rounds[self.history.kept_round].get("unlabelled_answers", {}))

    @cached_property
    def is_no_better_than_chance(self) -> bool:
        """False where the judged rows are too few to tell, as in the publishing check."""
        if self.history.plan.has_small_sample:
            return False
        found = validation_metrics(Counter((a.true, a.predicted) for a in self.judged), False)
        return bool(found.get("testable")) and found["balanced_accuracy"] <= found["chance_bar"]
