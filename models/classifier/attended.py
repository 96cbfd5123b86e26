"""Which words of a long text attention reads."""

from typing import Any


def is_attended(place: Any, length: Any, limit: int, spreads: bool) -> Any:
    """Says whether attention reads the word at `place` in a text of `length` words.

    It reads at most `limit` words. If it `spreads`, a third of those come from each of a longer
    text's start, middle and end. Otherwise they are the first. It takes arrays or tensors.
    """
    if not spreads or limit < 3:
        return place < limit
    third = limit // 3
    in_middle = place - (length - third) // 2
    at_an_end = (place < third) | (place >= length - third)
    return (length <= limit) | at_an_end | ((in_middle >= 0) & (in_middle < third))
