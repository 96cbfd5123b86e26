"""Changes of case and form, by tables that were read off the graph's own ops.

Python, RE2 and ICU each know another version of Unicode, so no property of a character is taken
from this Python. It only orders and joins the marks that the graph's ICU would.
"""

import functools
import re
import unicodedata
from typing import Literal

from sana.serving.portable.runtime.parts import Facts

_SIGMA = "Σ"  # Its small form depends on whether it ends a word.
# Compiling a class such as "any letter" takes milliseconds, so each waits until it is needed.
compiled = functools.cache(re.compile)


class Characters:
    def __init__(self, facts: Facts):
        self._facts = facts

    def fold(self, word: str) -> str:
        """Is the twin of `fold` in corpus/words.py."""
        if word.isascii():
            return word.lower()
        word = self.normalised("NFC", word.translate(self._folded))
        for pattern, replacement in self._facts["folds"]:
            word = compiled(pattern).sub(replacement, word)
        return word

    def lower(self, word: str) -> str:
        if word.isascii():
            return word.lower()
        word = word.translate(self._lowered)
        if _SIGMA not in word:
            return word
        pairs = zip(word, word.lower(), strict=True)
        return "".join(small if letter == _SIGMA else letter for letter, small in pairs)

    def normalised(self, form: Literal["NFC", "NFD"], word: str) -> str:
        changing = compiled(self._facts["normalised"])
        return changing.sub(lambda run: unicodedata.normalize(form, run[0]), word)

    @functools.cached_property
    def _folded(self) -> dict[int, str]:
        return str.maketrans(self._facts["folded"])

    @functools.cached_property
    def _lowered(self) -> dict[int, str]:
        return str.maketrans(self._facts["lowered"] | {_SIGMA: _SIGMA})
