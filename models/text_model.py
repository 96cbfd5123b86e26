"""A classifier together with its vocabulary and classes."""

from dataclasses import dataclass, replace
from typing import BinaryIO

import keras
import numpy as np

from sana.core.config import Config, ModelSettings
from sana.corpus.vocabulary import FIRST_WORD_ID
from sana.models.attention_classifier import AttentionClassifier
from sana.models.checkpoints import State, read_state, write_state
from sana.models.devices import has_gpu, strategy_named

# Files differ in scale, and unit-length vectors learn slowly. All are brought to this mean size.
_VECTOR_SCALE = 0.17


@dataclass(frozen=True)
class TextModel:
    """Plain data, from which a network is built for training or for export."""

    settings: ModelSettings
    max_words: int
    words: list[str]
    classes: list[str]
    weights: list[np.ndarray]

    @classmethod
    def initial(
        cls, config: Config, words: list[str], classes: list[str], vectors: dict[str, np.ndarray]
    ) -> "TextModel":
        """Draws weights from the seed. Pretrained vectors set the embedding size."""
        settings = config.model
        if vectors:
            words = list(dict.fromkeys([*words, *vectors]))
            size = len(next(iter(vectors.values())))
            settings = settings.model_copy(update={"embedding_size": size})
        keras.utils.set_random_seed(config.seed)
        network = AttentionClassifier(settings, FIRST_WORD_ID + len(words), len(classes))
        if vectors:
            rows = [index for index, word in enumerate(words, FIRST_WORD_ID) if word in vectors]
            table, tunable = network.embeddings.numpy(), network.tunable.numpy()
            given = np.stack([vectors[words[row - FIRST_WORD_ID]] for row in rows])
            table[rows] = given * (_VECTOR_SCALE / (np.sqrt(np.mean(given**2)) or 1))
            tunable[rows] = settings.tune_vectors
            network.embeddings.assign(table)
            network.tunable.assign(tunable)
        return cls(settings, config.words.max_words, words, classes, network.get_weights())

    def network(self, cudnn: bool = False, mixed_precision: bool = False) -> AttentionClassifier:
        size = FIRST_WORD_ID + len(self.words)
        network = AttentionClassifier(
            self.settings, size, len(self.classes), cudnn, mixed_precision
        )
        network.set_weights(self.weights)
        return network

    def training_network(self, config: Config) -> AttentionClassifier:
        with strategy_named(config.runtime.strategy).scope():
            return self.network(has_gpu(), config.runtime.mixed_precision)

    def with_weights(self, weights: list[np.ndarray]) -> "TextModel":
        return replace(self, weights=weights)

    def write(self, stream: BinaryIO) -> None:
        facts = {"max_words": self.max_words, "words": self.words, "classes": self.classes}
        facts["settings"] = self.settings.model_dump()
        write_state(stream, State(facts, {"weights": self.weights}))

    @classmethod
    def read(cls, stream: BinaryIO) -> "TextModel":
        facts, arrays = read_state(stream)
        facts["settings"] = ModelSettings(**facts["settings"])
        return cls(**facts, weights=list(arrays["weights"]))
