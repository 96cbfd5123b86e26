"""Reads the graph's idea of Unicode off its own ops, so that a wheel splits and folds as it does.

The ops have their own RE2 and ICU. A wheel's Python may know more characters than they, or fewer.
"""

import functools
import re
import sys
from collections.abc import Callable

import numpy as np
import tensorflow as tf
import tensorflow_text

from sana.core.config import FIRST_SPLITTER
from sana.corpus import words
from sana.corpus.markup import CUT
from sana.serving.portable.runtime.parts import Facts

# What names characters in our RE2 patterns. Python reads the rest of them alike.
_CHARACTER_CLASS = re.compile(r"\[(?:\\.|[^]\\])+\]|\\[pPx]\{\w+\}")
_SURROGATES = range(0xD800, 0xE000)
_LAST_MARK, _FIRST_MARK = "\u0345", "\u0334"  # In the canonical order.
_BLOCK = 256


@functools.cache
def splitter_facts(splitter: int) -> Facts:
    is_first = splitter == FIRST_SPLITTER
    word = words.FIRST_WORD if is_first else words.WORD
    return {
        "word": python_pattern(word),
        "ascii_word": python_pattern(word, last=127),
        "line_break": words.LINE_BREAK if is_first else None,
        "folds": [(python_pattern(pattern), to) for pattern, to in words.FOLDS[splitter]],
        "folded": _changes(tensorflow_text.case_fold_utf8),
        "lowered": _changes(lambda texts: tf.strings.lower(texts, "utf-8")),
        "normalised": _normalised() + "+",
        "max_bytes": words.MAX_READ_BYTES,
        "cut": CUT,
    }


def python_pattern(pattern: str, last: int = sys.maxunicode) -> str:
    """Turns one of our RE2 patterns into Python's, with each class's characters spelled out.

    It is for texts with no code point above `last`.
    """
    return _CHARACTER_CLASS.sub(
        lambda m: _as_class(np.flatnonzero(_members(m[0])[: last + 1])), pattern
    )


@functools.cache
def _members(character_class: str) -> np.ndarray:
    others = tf.strings.regex_replace(_every_character(), f"{character_class}+", "")
    is_member = np.zeros(sys.maxunicode + 1, bool)
    is_member[_codes(_every_character())] = True
    is_member[_codes(others.numpy().decode())] = False
    return is_member


@functools.cache
def _normalised() -> str:
    """Returns the class of characters that a normal form may split, join or move."""

    def decomposed(texts: tf.Tensor) -> tf.Tensor:
        return tensorflow_text.normalize_utf8(texts, "NFD")

    split = _changes(decomposed)
    moved = _changes(decomposed, f"{_LAST_MARK}{{}}") | _changes(decomposed, f"{{}}{_FIRST_MARK}")
    return _as_class(np.unique(_codes("".join([*split.values(), *split, *moved]))))


@functools.cache
def _changes(change: Callable[[tf.Tensor], tf.Tensor], setting: str = "{}") -> dict[str, str]:
    """Returns what becomes of each character that `change` alters, when it is in this `setting`."""

    def altered(parts: list[str]) -> dict[str, str]:
        before, after = setting.split("{}")
        texts = [before + f"{after} {before}".join(part) + after for part in parts]
        changed = map(bytes.decode, change(tf.constant(texts)).numpy())
        return {p: new for p, old, new in zip(parts, texts, changed, strict=True) if new != old}

    every = _every_character()
    blocks = altered([every[start : start + _BLOCK] for start in range(0, len(every), _BLOCK)])
    return altered(list("".join(blocks)))


@functools.cache
def _every_character() -> str:
    return (
        np.delete(np.arange(sys.maxunicode + 1, dtype="<u4"), _SURROGATES)
        .tobytes()
        .decode("utf-32-le")
    )


def _codes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), "<u4")


def _as_class(codes: np.ndarray) -> str:
    if not len(codes):
        return r"[^\s\S]"
    spans = np.split(codes, np.flatnonzero(np.diff(codes) != 1) + 1)
    return f"[{''.join(f'{re.escape(chr(s[0]))}-{re.escape(chr(s[-1]))}' for s in spans)}]"
