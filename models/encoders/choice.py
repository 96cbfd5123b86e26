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
# The English encoder takes about three minutes over this many words on two cores.
_MAX_WORDS = 1_200_000
_BYTES_A_WORD = 5
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS = 500, 1000
# An English vocabulary holds most of an English text's longer words, and few of another language's.
_MIN_KNOWN_SHARE = 0.6
_LONGER_WORD = re.compile(r"[^\W\d_]{4,}|[^\W\d_\x00-\u052f]")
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
    name, given = config.model.pretrained, config.given()
    if "model.pretrained" in given:
        return {"model.encoder": "bert"}
    limit, words = given.get("model.attended_words", FROZEN["model.attended_words"]), 0.0

    def counted(text: str) -> str:
        nonlocal words
        words += min(len(text.encode("utf-8", "replace")) / _BYTES_A_WORD, int(str(limit)))
        return text[:_SAMPLE_CHARACTERS]

    sample = heapq.nsmallest(_SAMPLE_TEXTS, map(counted, texts), text_key)
    if not _is_english(sample, checkpoint_shape(name).pieces):
        name, words = MULTILINGUAL, 2 * words  # It has twice the layers.
    if words > _MAX_WORDS:
        events.note(f"Encoder: a static table from {name}, since the texts are many.")
        return {"model.encoder": "static", "model.pretrained": name}
    events.note(f"Encoder: {name}, frozen.")
    return {"model.encoder": "bert", "model.pretrained": name}


def _is_english(texts: list[str], pieces: list[str]) -> bool:
    words = _LONGER_WORD.findall(_NOT_PROSE.sub(" ", " ".join(texts).lower()))
    known = {piece for piece in pieces if piece.isascii()}
    return sum(word in known for word in words) >= _MIN_KNOWN_SHARE * len(words)
