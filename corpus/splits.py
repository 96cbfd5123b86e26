"""The validation split. It depends on each text alone, so duplicates stay together and rows
keep their side as data is added."""

import hashlib
import unicodedata
from collections.abc import Mapping

from sana.core.config import DataSettings

# Under this many validation rows, their accuracy is too noisy to choose or to test by.
MIN_RELIABLE_ROWS = 100


def text_key(text: str) -> int:
    """A 64-bit hash that ignores case, spacing and Unicode composition."""
    folded = unicodedata.normalize("NFC", text).casefold().replace("\xa0", " ")
    words = folded.encode("utf-8", "replace").split()
    return int.from_bytes(hashlib.sha256(b" ".join(words)).digest()[:8], "big")


def validation_keys(keys_by_class: Mapping[str, set[int]], settings: DataSettings) -> set[int]:
    """Chooses the held-out texts. Every class keeps a training text."""

    def position(key: int) -> float:
        salted = hashlib.sha256(f"{settings.split_seed}:{key}".encode()).digest()
        return int.from_bytes(salted[:8], "big") / 2**64

    classes = [keys_by_class[name] for name in sorted(keys_by_class)]
    held = {key for keys in classes for key in keys if position(key) < settings.validation_share}

    def keep_training_texts() -> None:
        for keys in classes:
            if keys <= held:
                held.remove(max(keys, key=position))

    keep_training_texts()
    if sum(not held.isdisjoint(keys) for keys in classes) < 2:
        # One class alone cannot tell a model from a constant answer.
        held |= {min(keys, key=position) for keys in classes if len(keys) > 1}
        keep_training_texts()
    return held
