"""A made-up language pair: each word is translated, and their order is reversed."""

import json
import random

ENGLISH = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
GERMAN = ["Eins", "Zwei", "Drei", "Vier", "Fünf", "Sechs", "Sieben", "Acht", "Neun", "Zehn"]
WORDS = dict(zip(ENGLISH, GERMAN, strict=True))
TINY_PAIRS = {
    "task": "seq2seq",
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


def pair_rows(model, pairs, glossary=None):
    from sana.corpus.lexicons.glossary import Linker
    from sana.corpus.words import encode, split_words
    from sana.training.seq2seq.pair_rows import PairRowsBuilder

    sides = [encode(texts) for texts in zip(*pairs, strict=True)]
    words = (split_words(texts).first(model.max_words).folded for texts in sides)
    builder = PairRowsBuilder(model)
    builder.add(*sides, Linker("the glossary", glossary or {}).link(*words))
    return builder.build()


def untrained_pair_model(config, pairs):
    from sana.corpus.words import encode
    from sana.training.seq2seq.task import starting_pair_model

    return starting_pair_model(config, ENGLISH, [tuple(map(encode, zip(*pairs, strict=True)))])
