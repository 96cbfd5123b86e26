"""The product's training on rows in memory, without TFX, for comparing many models."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sana.core.config import Config
from sana.corpus.labels import names_in
from sana.corpus.lexicons.annotation import Annotator
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.reader import Row
from sana.corpus.splits import text_key, validation_keys
from sana.corpus.words import Words, encode, split_words
from sana.models.adaptation import adapt
from sana.models.encoders.transformer.entity_tagger import EntityTagger
from sana.models.text_model import TextModel
from sana.models.training import distil, train_model
from sana.training.classification.starting_point import starting_model
from sana.training.classification.text_rows import RowsBuilder
from sana.training.rounds import Adapted
from sana.training.rows import Rows

_CHUNK_ROWS = 2000


def sample(rows: Sequence[Row], count: int | None, seed: int = 0) -> list[Row]:
    return random.Random(seed).sample(rows, count) if count and count < len(rows) else list(rows)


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


def word_counts(rows: Sequence[Row], max_words: int) -> Counter[str]:
    counts: Counter[bytes] = Counter()
    for _, words in split_in_chunks(rows, max_words):
        counts.update(words.folded.values.numpy())
    return Counter({word.decode(): count for word, count in counts.items()})


def vocabulary(rows: Sequence[Row], config: Config) -> list[str]:
    commonest = word_counts(rows, config.read_words).most_common(config.words.max_vocabulary)
    return [word for word, count in commonest if count >= config.words.min_count]


def find_entities(rows: Sequence[Row], config: Config) -> list[list[list[int]]]:
    tagger = EntityTagger(config.supervision.entity_model, config.attended_words)
    return tagger.spans([row.text for row in rows])


@dataclass(frozen=True)
class Experiment:
    model: TextModel  # Untrained.
    train: Rows
    validation: Rows
    config: Config

    @classmethod
    def of(
        cls,
        rows: Sequence[Row],
        word_list: WordList,
        config: Config,
        *,
        use_rationales: bool = False,
        vectors: Mapping[str, np.ndarray] | None = None,
        earlier: TextModel | None = None,
    ) -> "Experiment":
        splits = hold_out(rows, config)
        model = starting_model(
            config,
            vocabulary(splits[0], config),
            sorted({name for row in splits[0] for name in names_in(row.label)}),
            multi_label=not isinstance(rows[0].label, str),
            word_list=word_list,
            vectors=vectors,
            earlier=earlier,
        )
        annotator = Annotator("rationales" if use_rationales else "the word list", word_list)
        train, validation = (encode_rows(split, model, annotator) for split in splits)
        return cls(model, train, validation, config)

    @property
    def is_annotated(self) -> bool:
        return bool(self.train.per_word["annotation"].any())

    def distilled_from(self, teacher: TextModel) -> "Experiment":
        train, validation = distil(teacher, [self.train, self.validation], self.config)
        return replace(
            self,
            train=self.train.with_words(annotation=train),
            validation=self.validation.with_words(annotation=validation),
        )

    def run(self) -> Adapted:
        rows = self.train, self.validation
        return adapt(*train_model(self.model, *rows, self.config), *rows, self.config)


def encode_rows(rows: Sequence[Row], model: TextModel, annotator: Annotator) -> Rows:
    builder = RowsBuilder(model)
    for chunk, words in split_in_chunks(rows, model.max_words):
        spans = [row.rationale or [] for row in chunk]
        annotation = annotator.annotate(words.folded, words.starts, words.ends, spans)
        typed = words.raw if model.bert else None
        builder.add(words.folded, typed, annotation, [row.label for row in chunk])
    return builder.build()


def split_in_chunks(rows: Sequence[Row], max_words: int) -> Iterator[tuple[Sequence[Row], Words]]:
    for start in range(0, len(rows), _CHUNK_ROWS):
        chunk = rows[start : start + _CHUNK_ROWS]
        yield chunk, split_words(encode([row.text for row in chunk])).first(max_words)
