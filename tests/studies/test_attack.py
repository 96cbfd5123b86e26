import numpy as np
import pytest

from sana.studies.attack import find_transfers, search
from support import as_rows


def needing(swaps):
    """A judge that changes its answer once so many words have become "x"."""

    def judge(members):
        other = np.array([member.count("x") / swaps * 0.51 for member in members])
        return np.stack([other, 1 - other], 1)

    return judge


@pytest.mark.parametrize("seed", range(3))
def test_the_search_changes_a_fifth_of_the_words_at_most(seed):
    words, random = ("a", "b") * 10, np.random.default_rng(seed)

    def candidates(word):
        return ["y", "x", "z"] if word == "a" else []

    found = search(words, candidates, needing(4), random)
    assert [(old, new) for old, new in zip(words, found, strict=True) if old != new] == [
        ("a", "x")
    ] * 4
    assert search(words, candidates, needing(5), random) is None
    assert search(words, lambda _: [], needing(1), random) is None


def test_transfers_keep_the_rest_of_the_text_as_typed(whole):
    rows = as_rows(
        [
            ("the film was so very good", "neg"),  # Wrong already.
            ("the plot was very great", "pos"),  # No candidates.
            ("İ The  film was so GOOD!", "pos"),
            ("the story was so very good", "pos"),
        ]
    )
    found = find_transfers(whole, rows, lambda w: ["unknown", "awful"] * (w == "good"), wanted=1)
    assert found == ([("İ The  film was so GOOD!", "İ The  film was so awful!", "pos")], 2)
