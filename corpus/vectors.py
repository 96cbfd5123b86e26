"""Picks the pretrained vectors that a model needs."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from sana.core import events
from sana.core.errors import SanaError
from sana.corpus.vector_files import read_entries
from sana.corpus.words import folded_words


def load_vectors(path: Path, vocabulary: Sequence[str], extra_words: int) -> dict[str, np.ndarray]:
    """Returns vectors for the vocabulary, and for the first `extra_words` other words in the file.

    Tokens are folded by the model's word splitter. Where several fold to one word, the one that
    is already spelled so wins, and otherwise the first.
    """
    wanted = set(vocabulary)
    vectors: dict[str, np.ndarray] = {}
    exact: set[str] = set()
    extras = 0
    entries = read_entries(path, events.warn)
    while chunk := list(islice(entries, 2000)):
        for entry, words in zip(chunk, folded_words([e.token for e in chunk]), strict=True):
            if len(words) != 1 or (word := words[0]) in exact:
                continue
            if word not in vectors and word not in wanted:
                if extras == extra_words:
                    continue
                extras += 1
            if word == entry.token:
                exact.add(word)
            if word == entry.token or word not in vectors:
                vectors[word] = entry.vector()
    covered = len(vectors) - extras
    if not covered:
        raise SanaError(f"{path} has a vector for no word of the texts; check its language.")
    events.note(
        f"{path.name} covers {covered:,} of {len(wanted):,} training words "
        f"({covered / len(wanted):.0%}) and adds {extras:,} more."
    )
    return vectors
