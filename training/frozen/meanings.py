"""Where the classes' names and descriptions lie among the states, before any text is read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sana.corpus.labels import readable_names
from sana.corpus.words import split_texts
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.classification.text_rows import word_rows
from sana.training.frozen.states import encode, unit

# A name reads more like a text inside a sentence, and the mean of several is steadier.
_NAME_FRAMES = ("{}", "It is about {}.", "This is {}.", "Topic: {}", "It was {}.")
_DESCRIPTION_FRAMES = ("{}", "{}.")
_RELATED = 0.3  # A topic at this cosine to a class is part of it.
# What texts may be about when they are about none of the classes.
_TOPICS = """
weather, cooking, gardening, travel, fashion, music, films, books, painting, history, philosophy,
religion, law, crime, politics, war, economics, banking, shopping, housing, jobs, schools, health,
medicine, fitness, sports, games, cars, trains, aircraft, ships, farming, animals, plants,
geography, towns, buildings, physics, chemistry, space, mathematics, computers, software, phones,
energy, the environment, family, friendship, romance, holidays, food, drinks, television,
celebrities, language, insurance, taxes, deliveries, repairs, accounts, a question, a request,
a complaint, thanks, a greeting, an opinion, a joke, an announcement, a story, a person, a company,
a product, an event, a plan, a problem, a fact
"""


class Meanings(NamedTuple):
    """Each array is (classes or topics, features). A class with only a code has zeros."""

    contrasts: np.ndarray  # How each class differs from the others.
    # These two are there only beside the `other` class. They are measured from the topics' mean.
    classes: np.ndarray
    topics: np.ndarray
    described: float = 0.0  # The share of the classes that have a description.

    @property
    def rivals(self) -> np.ndarray:
        """The topics that are part of no class."""
        return self.topics[(self.topics @ self.classes.T).max(1) < _RELATED]


def class_meanings(model: TextClassifier) -> Meanings:
    """A class's name and its description count the same. The name of `other` means nothing."""
    outline, zeros = model.outline, np.zeros((0, model.encoder.features), np.float32)
    named = [name for name in outline.classes if name != outline.other_class]
    names = readable_names(named)
    lines = {name: line.strip() for name, line in outline.descriptions.items() if line.strip()}
    vectors = np.zeros((len(outline.classes), model.encoder.features), np.float32)
    for texts, frames in ((names, _NAME_FRAMES), (lines, _DESCRIPTION_FRAMES)):
        if texts:
            columns = [outline.classes.index(name) for name in texts]
            vectors[columns] += _framed(model, list(texts.values()), frames)
    has_meaning, vectors = vectors.any(1, keepdims=True), unit(vectors)
    if has_meaning.sum() > 1 and not outline.other_class:
        contrasts = unit(vectors - vectors.sum(0) / has_meaning.sum()) * has_meaning
        return Meanings(contrasts, zeros, zeros)
    if not (has_meaning.any() or outline.other_class):
        return Meanings(vectors, zeros, zeros)

    topics = _framed(model, [topic.strip() for topic in _TOPICS.split(",")], _NAME_FRAMES)
    plain = contrasts = unit(vectors - topics.mean(0)) * has_meaning
    if has_meaning.sum() > 1:  # One class alone can only differ from the topics.
        contrasts = unit(plain - plain.sum(0) / has_meaning.sum()) * has_meaning
    return Meanings(contrasts, plain, unit(topics - topics.mean(0)))


def _framed(model: TextClassifier, texts: Sequence[str], frames: Sequence[str]) -> np.ndarray:
    sentences = [frame.format(text) for frame in frames for text in texts]
    words = word_rows(model, split_texts(sentences, splitter=model.outline.splitter))
    pooled = encode(words, model).means
    return unit(unit(pooled).reshape(len(frames), len(texts), -1).mean(0))
