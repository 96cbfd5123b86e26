"""Draws texts at random, so that a model can be judged on labels that it did not choose."""

from collections.abc import Iterable, Sequence, Set
from itertools import islice
from typing import TypeVar

Entry = TypeVar("Entry")
_EVERY = 4  # One in this many suggestions is drawn at random.


def drawn_share(count: int) -> int:
    return (count + _EVERY // 2) // _EVERY


def draw(open_keys: Iterable[int], count: int) -> list[int]:
    """Returns the next texts of the sample, of those without a label.

    The sample is the pool's texts with the lowest `text_key`s. A hash knows nothing of a text's
    class or difficulty, and gives the same order each time, so every round extends one sample.
    """
    return sorted(open_keys)[:count]


def passed_by_the_draw(suggested: Set[int], drawn: Sequence[int]) -> set[int]:
    """Returns the `suggested` texts that would have been `drawn`, had they no label yet.

    They join the sample, which would otherwise grow easier with each round of hard texts.
    """
    last = max(drawn, default=-1)
    return {key for key in suggested if key < last}


def interleaved(hard: Sequence[Entry], drawn: Sequence[Entry]) -> list[Entry]:
    """Spreads the drawn texts, so that someone who labels only the top rows gets their share."""
    rest, mixed = iter(hard), list[Entry]()
    for entry in drawn:
        mixed += [*islice(rest, _EVERY - 1), entry]
    return [*mixed, *rest]
