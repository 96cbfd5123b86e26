"""The facts about a checkpoint that a stored model keeps beside its weights."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class BertShape:
    """All that it takes to build the encoder and its tokenizer. The defaults are BERT's."""

    layers: int
    width: int
    heads: int
    inner_width: int
    positions: int
    activation: str
    epsilon: float
    lower_case: bool
    strip_accents: bool
    pieces: list[str] = field(repr=False)
    tokenizer: str = "wordpiece"  # Or "unigram" (XLM-R's), or "byte_pairs" (RoBERTa's).
    start_piece: str = "[CLS]"
    end_piece: str = "[SEP]"
    unknown_piece: str = "[UNK]"
    # For SentencePiece: each piece's score, or 0 if no text is ever cut into it, and the
    # compiled normalisation rules in base64.
    scores: list[float] = field(default_factory=list, repr=False)
    character_map: str = field(default="", repr=False)
    distance_buckets: int = 0  # MPNet biases attention by the distance between two tokens.
    prompt: str = ""  # Comes before the text in every window.
    skipped_positions: int = 0  # After the prompt, in a text of several windows.
    pooling: str = "mean"  # Or "cls": a text's state is its first token's.
    projected_width: int = 0  # Of a linear layer after the pooling, if there is one.
    revision: str | None = None  # The Hugging Face commit. A folder has none.

    @property
    def features(self) -> int:
        """The size of a word's state."""
        return self.projected_width or self.width
