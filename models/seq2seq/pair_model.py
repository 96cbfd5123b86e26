"""An encoder-decoder together with its pieces."""

from dataclasses import dataclass, field, replace

import numpy as np

from sana.core.config import ModelSettings
from sana.core.files import digest
from sana.corpus.vocabulary import FIRST_WORD_ID
from sana.models.seq2seq.encoder_decoder import EncoderDecoder
from sana.training.checkpoints import State

_PIECES_A_WORD = 4


@dataclass(frozen=True, kw_only=True)
class PairModel:
    """Plain data, from which a network is built for training or for export."""

    settings: ModelSettings
    max_words: int
    words: list[str]  # The sources' common words, by which drift is judged.
    pieces: list[str]
    written: int  # The output is spelled with this many of the first pieces.
    longest_target: int = 0  # In pieces.
    weights: list[np.ndarray] = field(default_factory=list)

    @property
    def max_pieces(self) -> int:
        """Bounds the work for a text of very long words."""
        return _PIECES_A_WORD * self.max_words

    def network(self, cudnn: bool = False, mixed_precision: bool = False) -> EncoderDecoder:
        """Without `weights`, the network's are drawn from Keras's seed."""
        sizes = FIRST_WORD_ID + len(self.pieces), FIRST_WORD_ID + self.written
        network = EncoderDecoder(self.settings, *sizes, cudnn, mixed_precision)
        if self.weights:
            network.set_weights(self.weights)
        return network

    def with_weights(self, weights: list[np.ndarray]) -> "PairModel":
        return replace(self, weights=weights)

    def digest(self) -> str:
        return digest(self.to_state().facts, *self.weights)

    def to_state(self) -> State:
        facts = {name: value for name, value in vars(self).items() if name != "weights"}
        return State(facts | {"settings": self.settings.model_dump()}, {"weights": self.weights})

    @classmethod
    def from_state(cls, state: State) -> "PairModel":
        facts = state.facts | {"settings": ModelSettings(**state.facts["settings"])}
        return cls(**facts, weights=list(state.arrays["weights"]))
