"""Settles what `model.encoder = "auto"` means for some texts. It needs no TensorFlow."""

import heapq
import re
from collections.abc import Iterable

from sana.core import events
from sana.core.config import Config
from sana.core.encoders import AUTO
from sana.core.presets import FROZEN, STATIC, for_rows
from sana.corpus.splits import text_key
from sana.models.encoders.transformer.checkpoint import checkpoint_shape

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 500, 1000
# An English vocabulary holds most of an English text's longer words, and few of another language's.
_MIN_KNOWN_SHARE = 0.6
# Up to one English text in 200 looks foreign, so a couple among few texts mean nothing.
_FEWEST_WORDS, _MAX_FOREIGN_SHARE, _STRAY_TEXTS = 3, 0.05, 2
_SMALL_ENGLISH_WORD = re.compile(
    r"\b(?:the|and|of|is|are|it|its|this|that|with|for|from|by|you|she|they|not|but|has|have)\b"
)
# Past Cyrillic, each letter counts as a word, since some of those scripts have no spaces.
_LONGER_WORD = re.compile(r"[^\W\d_\x00-\u052f]|[^\W\d_]{4,}")
_NOT_PROSE = re.compile(r"\S*[@#/_]\S*")


def encoder_settings(config: Config, texts: Iterable[str], labelled: int) -> dict[str, object]:
    """Returns the settings that the encoder and the number of labelled rows call for.

    Those that the user gave are left out.
    """
    changes: dict[str, object] = {}
    if config.model.encoder == AUTO:
        changes = _choose(config, texts)
    encoder = changes.get("model.encoder", config.model.encoder)
    is_frozen = bool(changes) or not config.training.pretrained_learning_rate
    usual = STATIC if encoder == "static" else FROZEN if encoder == "bert" and is_frozen else {}
    usual = for_rows(usual, labelled)
    return {key: value for key, value in usual.items() if key not in config.given()} | changes


def _choose(config: Config, texts: Iterable[str]) -> dict[str, object]:
    name = config.model.pretrained
    if "model.pretrained" in config.given():
        return {"model.encoder": "bert"}
    sample = heapq.nsmallest(_SAMPLE_TEXTS, (text[:_SAMPLE_CHARACTERS] for text in texts), text_key)
    if not is_english(sample, checkpoint_shape(name).pieces):
        name = MULTILINGUAL
    events.note(f"Encoder: {name}, frozen.")
    return {"model.encoder": "bert", "model.pretrained": name}


def is_english(texts: list[str], pieces: list[str]) -> bool:
    """Says whether the texts are English as a whole, with no real share in another language."""
    vocabulary = {piece for piece in pieces if piece.isascii()}
    known = total = foreign = 0
    for text in texts:
        prose = _NOT_PROSE.sub(" ", text.lower())
        words = _LONGER_WORD.findall(prose)
        found = sum(word in vocabulary for word in words)
        known, total = known + found, total + len(words)
        # Names and jargon are unknown too, but English has its small words between them.
        is_unknown = len(words) >= _FEWEST_WORDS and found < _MIN_KNOWN_SHARE * len(words)
        foreign += is_unknown and not _SMALL_ENGLISH_WORD.search(prose)
    is_mixed = foreign > max(_MAX_FOREIGN_SHARE * len(texts), _STRAY_TEXTS)
    return known >= _MIN_KNOWN_SHARE * total and not is_mixed
