"""How words are cut into pieces, for the graph and a packaged model alike. Patterns are RE2's."""

MAX_PIECES = 12  # Of one word.
MAX_WORD_BYTES = 200  # WordPiece reads a longer word as unknown.
ACCENT, UNSEEN, PUNCTUATION = r"\p{Mn}", r"\p{Cf}", r"\p{P}"
# RoBERTa merges bytes only within these parts of a word.
PART = r"'(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^ \p{L}\p{N}]+"
UNKNOWN_CHARACTER = "\U0010fffd"


def byte_symbols() -> list[int]:
    """Returns the code point that stands for each byte: itself if visible, else one from 256 up."""
    hidden = [*range(33), *range(127, 161), 173]
    return [256 + hidden.index(byte) if byte in hidden else byte for byte in range(256)]
