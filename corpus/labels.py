"""Joins spellings of one class, such as `Spam` and `spam`, or `1` and `1.0`."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence

from sana.core.errors import SanaError, quote_all

Label = str | tuple[str, ...]  # A tuple in multi-label data.
UNLABELLED = ""  # An empty tuple is not that: it says that no label applies.
_PREFIX = re.compile(r"\A\**(label|answer|category|class|classification)\**:\**\s+(?=\S)", re.I)
# With a number or a letter, as in `class_3`, these make a code.
_CODE_WORDS = {"class", "cls", "label", "category", "cat", "topic", "cluster", "group", "intent"}
_WRAPPED = re.compile(
    r"""(?:[*_`"'“‘„«「]+|<label>) ?([^\W_].*?) ?(?:[*_`"'”’“»」]+|</label>)\.?"""
)


@functools.lru_cache(maxsize=10_000)
def label_key(label: str) -> str:
    visible = (c for c in unicodedata.normalize("NFKC", label) if unicodedata.category(c) != "Cf")
    key = re.sub(r"(?<=\w)\.$", "", _bare(" ".join("".join(visible).casefold().split())))
    whole_number = re.fullmatch(r"([-+]?\d+)[.,]0{1,2}|([-+]?[01])\.0+", key)
    return whole_number[1] or whole_number[2] if whole_number else key


def _bare(label: str) -> str:
    """Takes off what a language model puts around its answer, as in `Label: **spam**.`"""
    label = _PREFIX.sub("", label)
    while wrapped := _WRAPPED.fullmatch(label):
        label = _PREFIX.sub("", wrapped[1])
    return label


def group_spellings(counts: Mapping[str, int]) -> dict[str, list[str]]:
    """Maps each class's name to its spellings. The name is `1` over `1.0`, else the commonest."""
    groups = defaultdict(list)
    for spelling in counts:
        groups[label_key(spelling)].append(spelling)

    def name(key: str, spellings: list[str]) -> str:
        best = max(spellings, key=lambda s: (s == key and key[-1].isdigit(), counts[s], s))
        return _bare(best) if spellings[1:] else best

    return {name(key, spellings): sorted(spellings) for key, spellings in groups.items()}


def readable_names(classes: Sequence[str]) -> dict[str, str]:
    """Returns the names that mean something, as words.

    Codes such as `c1`, `7` and `LABEL_2` do not, and nor do names that differ only in a number.
    """
    spaced = {name: re.sub(r"[_./-]+|(?<=[a-z])(?=[A-Z])", " ", name).lower() for name in classes}
    # In most of Asia's scripts one character can be a word.
    words = {n: re.findall(r"[^\W\d]{2,}|[^\W\d\x00-\u052f]", text) for n, text in spaced.items()}
    if len(classes) > 1 and len(set(map(tuple, words.values()))) == 1:
        return {}
    return {
        name: text
        for name, text in spaced.items()
        if words[name] and (words[name] == [text] or not _CODE_WORDS.issuperset(words[name]))
    }


def named_weights(weights: Mapping[str, float], classes: Sequence[str]) -> list[float]:
    """Returns each class's weight from `training.class_weights`, or 1."""
    if unknown := [name for name in weights if label_key(name) not in map(label_key, classes)]:
        raise SanaError(
            f"training.class_weights names {quote_all(unknown)}, which the data lacks; "
            f"use {quote_all(classes)}."
        )
    by_key = {label_key(name): weight for name, weight in weights.items()}
    return [by_key.get(label_key(name), 1.0) for name in classes]


def names_in(label: Label) -> tuple[str, ...]:
    if isinstance(label, tuple):
        return label
    return () if label == UNLABELLED else (label,)


def label_from_json(value: str | list[str]) -> Label:
    return value if isinstance(value, str) else tuple(sorted(value))


def class_names(given: str | Sequence[object]) -> list[str]:
    """Takes names in a list, or in one text with commas between them."""
    names = (str(name).strip() for name in (given.split(",") if isinstance(given, str) else given))
    return list(dict.fromkeys(filter(None, names)))
