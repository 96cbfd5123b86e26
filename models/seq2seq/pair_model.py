"""An encoder-decoder together with its pieces."""

from dataclasses import dataclass

from sana.core.config import ModelSettings
from sana.core.migrations import upgrade_model
from sana.core.state import State
from sana.corpus.vocabulary import FIRST_WORD_ID
from sana.models.encoders.encoder import Compute
from sana.models.seq2seq.encoder_decoder import EncoderDecoder
from sana.models.text_model import TextModel

_PIECES_A_WORD = 4


@dataclass(frozen=True, kw_only=True)
class PairOutline:
    """What an encoder-decoder reads and writes."""

    max_words: int
    words: list[str]  # The sources' common words, by which drift is judged.
    pieces: list[str]
    written: int  # The output is spelled with this many of the first pieces.
    longest_target: int = 0  # In pieces.

    @property
    def max_pieces(self) -> int:
        """Bounds the work for a text of very long words."""
        return _PIECES_A_WORD * self.max_words


class PairModel(EncoderDecoder, TextModel):
    def __init__(self, settings: ModelSettings, outline: PairOutline, compute: Compute = Compute()):
        sizes = FIRST_WORD_ID + len(outline.pieces), FIRST_WORD_ID + outline.written
        super().__init__(settings, *sizes, compute.cudnn, compute.mixed_precision)
        self.outline = outline

    def to_state(self) -> State:
        facts = vars(self.outline) | {"settings": self.settings.model_dump()}
        return State(facts, {"weights": self.get_weights()})

    @classmethod
    def from_state(cls, state: State, compute: Compute = Compute()) -> "PairModel":
        facts = upgrade_model(state.facts)
        model = cls(ModelSettings(**facts.pop("settings")), PairOutline(**facts), compute)
        model.set_weights(state.arrays["weights"])
        return model
