"""Takes HTML and the punctuation of URLs out of texts. It is the twin of corpus/markup.py."""

import functools
import re
import sys
from typing import NamedTuple

import numpy as np
import re2

from sana.corpus.markup_rules import LOW_CODES, MARKUP, NAMED

GAP = "  "  # Between a batch's texts.
_BARRIER = "<>"  # As long as the gap. No markup reaches across it.
_MARKUP = re2.compile(MARKUP)
_URL_PUNCTUATION = re.compile(r"[^A-Za-z0-9.]")
_REPLACEMENT = "\ufffd"


class PlainText(NamedTuple):
    """A batch's texts, joined by GAP."""

    text: str
    ends: list[int]  # In `text`, of each piece of markup that changed its length.
    shifts: list[int]  # The characters lost up to each of those.

    def given_offsets(self, offsets: np.ndarray) -> np.ndarray:
        """Maps rising offsets in `text` to offsets in the texts as given, joined alike."""
        if not self.ends:
            return offsets
        counts = np.diff(offsets.searchsorted(self.ends), prepend=0, append=len(offsets))
        return offsets + np.repeat([0, *self.shifts], counts)


def without_markup(texts: list[str]) -> PlainText:
    given, pieces, ends, shifts = GAP.join(texts), [], [], []
    done = shift = 0
    for match in _MARKUP.finditer(_BARRIER.join(texts)):
        start, end = match.span()
        plain = _plain(given[start:end])
        pieces += [given[done:start], plain]
        done = end
        if lost := end - start - len(plain):
            shift += lost
            ends.append(end - shift)
            shifts.append(shift)
    return PlainText("".join([*pieces, given[done:]]), ends, shifts)


def _plain(markup: str) -> str:
    if markup[0] == "&":
        return _decoded(markup)
    return " " if markup[0] == "<" else _URL_PUNCTUATION.sub(" ", markup.replace("&amp;", " " * 5))


@functools.lru_cache(maxsize=1000)
def _decoded(entity: str) -> str:
    name = entity[1:-1].removeprefix("amp;")
    if name in NAMED:
        return chr(NAMED[name])
    code = int(name[2:], 16) if name[1] in "xX" else int(name[1:])
    if code < len(LOW_CODES):
        return chr(LOW_CODES[code])
    is_surrogate = 0xD800 <= code <= 0xDFFF
    is_noncharacter = 0xFDD0 <= code <= 0xFDEF or code & 0xFFFE == 0xFFFE
    return _REPLACEMENT if is_surrogate or is_noncharacter or code > sys.maxunicode else chr(code)
