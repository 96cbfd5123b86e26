"""The product's training on rows in memory, without TFX, for comparing many models."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sana.core.config import Config
from sana.corpus.annotation import Annotator
from sana.corpus.labels import names_in
from sana.corpus.reading.reader import Row
from sana.corpus.splits import text_key, validation_keys
from sana.corpus.word_list import WordList
from sana.corpus.words import Words, encode, split_words
from sana.models.adaptation import Adapted, adapt
from sana.models.ngrams.matrix import path_logits
from sana.models.rows import Rows
from sana.models.starting_point import starting_model
from sana.models.text_model import TextModel
from sana.models.text_rows import RowsBuilder
from sana.models.training import loop_rows, make_loop, train_model

_CHUNK_ROWS = 2000


def hold_out(rows: Sequence[Row], config: Config) -> tuple[list[Row], list[Row]]:
    """Returns the training and validation rows that `sana train` would use."""
    keys, by_class = [text_key(row.text) for row in rows], defaultdict(set)
    for row, key in zip(rows, keys, strict=True):
        for name in names_in(row.label) or ("",):
            by_class[name].add(key)
    held = validation_keys(by_class, config.data)
    return (
        [row for row, key in zip(rows, keys, strict=True) if key not in held],
        [row for row, key in zip(rows, keys, strict=True) if key in held],
    )


@dataclass(frozen=True)
class Experiment:
    model: TextModel  # Untrained.
    train: Rows
    validation: Rows
    config: Config

    @classmethod
    def of(cls, rows: Sequence[Row], word_list: WordList, config: Config) -> "Experiment":
        splits = hold_out(rows, config)
        counts: Counter[bytes] = Counter()
        for _, words in _split(splits[0], config.read_words):
            counts.update(words.folded.values.numpy())
        commonest = counts.most_common(config.words.max_vocabulary)
        model = starting_model(
            config,
            [word.decode() for word, count in commonest if count >= config.words.min_count],
            sorted({name for row in splits[0] for name in names_in(row.label)}),
            multi_label=not isinstance(rows[0].label, str),
            word_list=word_list,
        )
        train, validation = (encode_rows(split, model, word_list) for split in splits)
        return cls(model, train, validation, config)

    def run(self) -> Adapted:
        rows = self.train, self.validation
        return adapt(*train_model(self.model, *rows, self.config), *rows, self.config)


def encode_rows(rows: Sequence[Row], model: TextModel, word_list: WordList) -> Rows:
    builder, annotator = RowsBuilder(model), Annotator("the word list", word_list)
    for chunk, words in _split(rows, model.max_words):
        annotation = annotator.annotate(words.folded, words.starts, words.ends, [])
        typed = words.raw if model.bert else None
        builder.add(words.folded, typed, annotation, [row.label for row in chunk])
    return builder.build()


def logits_by_path(model: TextModel, texts: Sequence[str]) -> dict[str, np.ndarray]:
    """Returns (texts, classes) for the whole model, and for each of its paths alone."""
    label = () if model.multi_label else model.classes[0]
    rows = encode_rows([Row(0, text, label) for text in texts], model, WordList())
    inputs = loop_rows(model, rows)
    loop, task = make_loop(model, inputs, Config())
    attention = loop.apply_to_rows(loop.compile(task.logits), inputs)["logits"]
    ngrams = path_logits(model.ngrams, rows) if model.ngrams else np.zeros_like(attention)
    whole = model.calibration.mix(attention, ngrams)
    return {"whole": whole, "attention": attention, "ngrams": ngrams}


def _split(rows: Sequence[Row], max_words: int) -> Iterator[tuple[Sequence[Row], Words]]:
    for start in range(0, len(rows), _CHUNK_ROWS):
        chunk = rows[start : start + _CHUNK_ROWS]
        yield chunk, split_words(encode([row.text for row in chunk])).first(max_words)
