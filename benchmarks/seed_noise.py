"""Accuracy on SST-2 of the tuned GRU and optimizer, beside Keras's own, over a few seeds.

Usage: python benchmarks/seed_noise.py DATA_FOLDER
"""

import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import keras
import numpy as np

from sana.core.settings import resolve_config
from sana.corpus.lexicons import load_entries
from sana.corpus.matching import LexiconMatcher
from sana.corpus.reading.reader import Reader
from sana.corpus.vocabulary import word_ids, word_table
from sana.corpus.words import encode, split_words
from sana.models.rows import Rows
from sana.models.text_model import TextModel
from sana.models.training import make_loop, train_model, with_salience

CLASSES = ["negative", "positive"]


def read_splits(folder: Path) -> tuple[list[str], list[Rows]]:
    splits = [list(Reader(folder / f"{name}.jsonl.gz")) for name in ("train", "dev", "test")]
    words = [split_words(encode([row.text for row in rows])).folded for rows in splits]
    vocabulary = [word.decode() for word, n in Counter(words[0].values.numpy()).items() if n > 1]
    table, matcher = word_table(vocabulary), LexiconMatcher(load_entries("vader", print))
    return vocabulary, [
        Rows(
            part.row_lengths().numpy(),
            {
                "word_ids": word_ids(table, part.values).numpy(),
                "annotation": matcher.annotate(part),
            },
            {"label": np.array([CLASSES.index(row.label) for row in rows], np.int32)},
        )
        for rows, part in zip(splits, words, strict=True)
    ]


def accuracy(vocabulary: list[str], splits: list[Rows], seed: int, stock: bool) -> float:
    config = resolve_config(overrides={"training.epochs": 4}, seed=seed)
    train, validation, test = splits
    with ExitStack() as patches:
        if stock:  # The path meant for GPUs runs Keras's layers.
            patches.enter_context(mock.patch("sana.models.text_model.has_gpu", return_value=True))
            patches.enter_context(mock.patch("sana.models.loop.LazyAdam", keras.optimizers.Adam))
        model = TextModel.initial(config, vocabulary, CLASSES, {})
        model, _ = train_model(model, train, validation, config)
    return make_loop(model, train, config, None)[0].evaluate(with_salience(test, 1))["accuracy"]


def main(data: str) -> None:
    vocabulary, splits = read_splits(Path(data, "sst2"))
    for name, stock in (("Tuned", False), ("Keras's GRU and Adam", True)):
        scores = [accuracy(vocabulary, splits, seed, stock) for seed in range(3)]
        print(
            f"{name}: {', '.join(f'{score:.1%}' for score in scores)}; mean {np.mean(scores):.1%}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
