"""A list that marks as many words as the user's, with the same weights and sides, by chance."""

import bisect

import numpy as np

from sana.core.config import LATEST_SPLITTER
from sana.corpus.dataset import Dataset, chunks
from sana.corpus.lexicons.ignoring import IgnoredWords
from sana.corpus.lexicons.matching import spelled_out
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.words import folded_words, split_texts

_NEIGHBOURS = 5


def random_list(
    word_list: WordList, data: Dataset, max_words: int, seed: int, splitter: int = LATEST_SPLITTER
) -> WordList:
    """Swaps each marked word of the annotated `data` for an unlisted one that is about as common.

    Each swap makes up for what the earlier ones missed, so the totals agree. The words that the
    list ignores stay ignored.
    """
    numbers: dict[str, int] = {}
    places = [
        numbers.setdefault(word, len(numbers))
        for chunk in chunks(data)
        for text in folded_words([row.text for row in chunk], splitter)
        for word in text[:max_words]
    ]
    words = list(numbers)
    annotation = np.concatenate([(row.marks or {})["annotation"] for row in data])
    counts, marked, weights = (
        np.bincount(places, values, len(words)) for values in (None, annotation > 0, annotation)
    )
    by_length = sorted(spelled_out(word_list, words, splitter), key=lambda p: -p[0].count(" "))
    sides = {word: side for phrase, side in by_length for word in phrase.split()}
    # Rationales or entities may mark any word somewhere, so there every word can be drawn.
    is_free = marked == 0 if word_list.weights else counts > 0
    if word_list.ignored:
        each_alone = split_texts(words, splitter=splitter)
        kept = IgnoredWords(word_list, splitter).kept(each_alone).numpy()
        is_free[each_alone.folded.value_rowids().numpy()[~kept]] = False
    random = np.random.default_rng(seed)
    pool = sorted(random.permutation(np.flatnonzero(is_free)).tolist(), key=counts.__getitem__)
    drawn = WordList(ignored=word_list.ignored, literal=word_list.literal)
    owed = 0  # Marked occurrences that no drawn word stands for yet.
    for word in np.argsort(-marked, kind="stable")[: np.count_nonzero(marked)]:
        owed += marked[word]
        if not pool or 2 * owed < counts[pool[0]]:
            continue
        fitting = bisect.bisect_right(pool, owed, key=counts.__getitem__)
        other = pool.pop(max(fitting - 1 - random.integers(_NEIGHBOURS), 0))
        owed -= counts[other]
        drawn.weights[words[other]] = float(weights[word] / marked[word])
        if words[word] in sides:
            drawn.sides[words[other]] = sides[words[word]]
    return drawn
