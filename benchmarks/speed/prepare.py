"""Encodes a data set once for all contestants, and exports a model of the paper's shape."""

import json
import random
from collections import Counter
from pathlib import Path

import numpy as np

from sana.core.settings import resolve_config
from sana.corpus.lexicons import load_entries
from sana.corpus.matching import LexiconMatcher
from sana.corpus.reading.reader import Reader
from sana.corpus.vocabulary import word_table
from sana.corpus.words import encode, split_words
from sana.models.text_model import TextModel
from sana.serving.export import export_model


def prepare(data: Path, name: str, timed_rows: int, folder: Path) -> None:
    """The vocabulary is the whole set's, even where only a sample of its rows is timed."""
    config = resolve_config(f"paper-{name}")
    rows = list(Reader(data / name / "train.jsonl.gz"))
    random.Random(0).shuffle(rows)
    texts = [row.text for row in rows]
    every_word = split_words(encode(texts)).first(config.words.max_words).folded
    vocabulary = [word.decode() for word in Counter(every_word.values.numpy())]
    classes = sorted({row.label for row in rows})
    words = every_word[:timed_rows]
    np.savez(
        folder / "rows.npz",
        lengths=words.row_lengths().numpy(),
        word_ids=word_table(vocabulary).lookup(words.values).numpy(),
        annotation=LexiconMatcher(load_entries("vader", print)).annotate(words),
        labels=np.array([classes.index(row.label) for row in rows[:timed_rows]], np.int32),
    )
    facts = {"words": vocabulary, "classes": classes, "texts": texts[:timed_rows]}
    facts["review"] = sorted(texts, key=len)[len(texts) // 2]
    (folder / "problem.json").write_text(json.dumps(facts | {"settings": config.flat()}))
    export_model(TextModel.initial(config, vocabulary, classes, {}), folder / "model")
