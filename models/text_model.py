"""A classifier together with its vocabulary and classes."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from sana.core.config import ModelSettings
from sana.core.files import digest
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.vocabulary import FIRST_WORD_ID
from sana.models.attention_classifier import AttentionClassifier
from sana.models.classifier.ngram_path import NgramPath
from sana.models.encoders.transformer.checkpoint import BertShape
from sana.training.checkpoints import State
from sana.training.classification.calibration import Calibration


@dataclass(frozen=True, kw_only=True)
class TextModel:
    """Plain data, from which a network is built for training or for export."""

    settings: ModelSettings
    max_words: int
    words: list[str]
    classes: list[str]
    calibration: Calibration
    weights: list[np.ndarray] = field(default_factory=list)  # The attention path's.
    multi_label: bool = False
    word_list: WordList = field(default_factory=WordList)
    bert: BertShape | None = None
    ngrams: NgramPath | None = None

    def network(self, cudnn: bool = False, mixed_precision: bool = False) -> AttentionClassifier:
        """Without `weights`, the network's are drawn from Keras's seed."""
        size = FIRST_WORD_ID + len(self.words)
        network = AttentionClassifier(
            self.settings, size, len(self.classes), self.bert, cudnn, mixed_precision
        )
        if self.weights:
            network.set_weights(self.weights)
        return network

    def with_weights(self, weights: list[np.ndarray]) -> "TextModel":
        return replace(self, weights=weights)

    def digest(self) -> str:
        facts, arrays = self.to_state()
        return digest(facts, *arrays["weights"], *arrays["ngrams"])

    def to_state(self) -> State:
        facts = {
            "settings": self.settings.model_dump(),
            "calibration": asdict(self.calibration),
            "word_list": vars(self.word_list),
            "bert": self.bert and vars(self.bert),
        }
        plain = ("max_words", "words", "classes", "multi_label")
        arrays = {"weights": self.weights, "ngrams": self.ngrams or []}
        return State(facts | {name: getattr(self, name) for name in plain}, arrays)

    @classmethod
    def from_state(cls, state: State) -> "TextModel":
        facts = state.facts
        parts: dict[str, Any] = {
            "settings": ModelSettings(**facts["settings"]),
            "calibration": Calibration(**facts["calibration"]),
            "word_list": WordList.from_json(facts["word_list"]),
            "bert": facts["bert"] and BertShape(**facts["bert"]),
            "weights": list(state.arrays["weights"]),
            "ngrams": NgramPath(*state.arrays["ngrams"]) if state.arrays.get("ngrams") else None,
        }
        return cls(**facts | parts)
