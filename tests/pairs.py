"""A made-up language pair: each word is translated, and their order is reversed."""

import json
import random

import numpy as np

from support import as_rows

ENGLISH = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
GERMAN = ["Eins", "Zwei", "Drei", "Vier", "Fünf", "Sechs", "Sieben", "Acht", "Neun", "Zehn"]
WORDS = dict(zip(ENGLISH, GERMAN, strict=True))
TINY_PAIRS = {
    "task": "seq2seq",
    "model.encoder": "gru",
    "data.validation_share": 0.1,
    "words.max_words": 12,
    "model.embedding_size": 16,
    "model.hidden_size": 16,
    "model.attention_size": 16,
    "model.dropout": 0.0,
    "model.embedding_dropout": 0.0,
    "model.word_dropout": 0.0,
    "training.epochs": 12,
    "training.learning_rate": 0.02,
    "adaptation.epochs": 1,
    "adaptation.keep": "last",
}


def reversals(count, seed=0):
    generator = random.Random(seed)
    sources = [generator.sample(ENGLISH, generator.randint(3, 6)) for _ in range(count)]
    return [(" ".join(words), " ".join(map(WORDS.get, words[::-1])) + ".") for words in sources]


def write_pairs(path, pairs):
    path.write_text("\n".join(json.dumps({"source": s, "target": t}) for s, t in pairs))
    return path


def pair_config(**changes):
    from sana.core.settings import resolve_config

    changes = {key.replace("__", "."): value for key, value in changes.items()}
    return resolve_config(overrides=TINY_PAIRS | changes)


def linked(pairs, config, glossary=None):
    """Returns the pairs as a Dataset, marked by a glossary of {(source, target): weight}."""
    from sana.corpus.dataset import Dataset
    from sana.corpus.lexicons.glossary import Linker

    rows = as_rows(pairs)
    marks = Linker("the glossary", glossary or {}, config.read_words).mark(rows)
    return Dataset.of(row._replace(marks=found) for row, found in zip(rows, marks, strict=True))


def fit_pairs(config, train, validation, glossary=None):
    from sana.training.path import Annotated, fit

    return fit(Annotated(*(linked(part, config, glossary) for part in (train, validation))), config)


def pair_rows(model, pairs, glossary=None):
    from sana.training.seq2seq import pair_rows

    config = pair_config(words__max_words=model.outline.max_words)
    return pair_rows.pair_rows(model, linked(pairs, config, glossary), np.arange(len(pairs)))
