"""What must hold before a classifier trains. It needs no TensorFlow, so preflight calls it too."""

from collections.abc import Sequence

from sana.core.config import Config
from sana.corpus.labels import named_weights
from sana.corpus.lexicons.categories import Ties, tie_sides
from sana.corpus.lexicons.word_list import WordList
from sana.training.classification.targets import by_class, requested


def checked_classes(
    labels: Sequence[str],
    has_unlabelled: bool,
    word_list: WordList,
    earlier_classes: Sequence[str],
    config: Config,
    source: str = "The data",
) -> Ties:
    """Returns the model's classes. Raises if they are too few, or a setting names another."""
    given = [*config.data.classes, *earlier_classes]
    ties = tie_sides(labels, word_list, given, has_unlabelled, source)
    if isinstance(config.training.class_weights, dict):
        named_weights(config.training.class_weights, ties.classes)
    requested(config.export, ties.classes)
    by_class("data.class_shares", config.data.class_shares, ties.classes)
    return ties
