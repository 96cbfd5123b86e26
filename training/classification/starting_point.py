"""The classifier that training starts from: random, pretrained, or an earlier run's."""

from collections.abc import Set
from dataclasses import replace

import numpy as np

from sana.core import events
from sana.core.config import SHAPE_SETTINGS, Config
from sana.core.earlier_run import require_same_kind
from sana.corpus.checks import require_labels
from sana.corpus.dataset import Dataset
from sana.corpus.labels import UNLABELLED, Label, label_key, names_in
from sana.corpus.lexicons.matching import spelled_out
from sana.corpus.lexicons.phrases import folded_phrases
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.renaming import Renaming
from sana.corpus.vocabulary import count_vocabulary
from sana.corpus.votes import VoteTally, needs_pretrained_encoder
from sana.models.classifier.outline import Outline
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.encoders.encoder import Blueprint, Hints, encoder_class
from sana.training.checks import checked_classes, class_descriptions, descriptions_unread
from sana.training.classification.familiar_texts import earlier_familiarity
from sana.training.devices import seeded
from sana.training.task import Start

# Most labels are absent from most rows.
_MULTI_LABEL_BIAS = -2.0


def starting_model(
    train: Dataset, word_list: WordList, start: Start, config: Config
) -> TextClassifier:
    """Returns a model with weights drawn from the seed, or taken from `start`."""
    labels = {row.label for row in train}
    earlier = start.earlier if isinstance(start.earlier, TextClassifier) else None
    votes = VoteTally.of(train)
    outline = new_outline(labels, word_list, config, earlier, votes)
    word_list, multi_label = outline.word_list, outline.multi_label
    words = count_vocabulary(train, config)
    spelled = spelled_out(word_list, words, config.splitter)
    sides = {phrase: side for phrase, side in spelled if phrase and " " not in phrase}
    ignored = set(folded_phrases(word_list.ignored, config.splitter))
    words = [*words, *(start.vectors or sides)]
    words = [word for word in words if word not in ignored]
    changes, shape = {"attended_words": config.attended_words}, None
    encoder = encoder_class(config.model.encoder)
    centred = earlier.is_centred if earlier else encoder.is_pretrained
    # A centred model is fitted frozen first, even if it is then fine-tuned.
    frozen = encoder.is_pretrained and (centred or not config.training.pretrained_learning_rate)
    if start.vectors:
        changes["embedding_size"] = len(next(iter(start.vectors.values())))
    if earlier:
        before = earlier.encoder.blueprint
        # With too few labels, a model has no n-gram path whatever its settings.
        has_ngrams = earlier.ngrams is not None or (centred and config.ngrams.enabled)
        kind = before.settings.encoder, has_ngrams, earlier.outline.multi_label
        require_same_kind(*kind, config, multi_label)
        if (splitter := earlier.outline.splitter) != config.splitter:
            events.warn(
                f"The --from run has words.splitter = {splitter}, and this training has "
                f"{config.splitter}; some words will be split differently."
            )
        changes |= before.settings.model_dump(include=SHAPE_SETTINGS)
        words, shape = [*before.words, *words], before.shape
    if outline.descriptions and not centred:
        if any(config.data.descriptions.values()):
            raise descriptions_unread(config.model.encoder)
        events.warn("The list's descriptions are left out, since this encoder is not pretrained.")
        outline = replace(outline, descriptions={})
    if votes.answered and not centred:
        raise needs_pretrained_encoder()
    if UNLABELLED in labels and not centred:
        require_labels(len({name for label in labels for name in names_in(label)}))
    blueprint = Blueprint(
        config.model.model_copy(update=changes), list(dict.fromkeys(words)), shape, centred, frozen
    )
    with seeded(config.seed):
        hints = Hints(config.seed, start.vectors, sides)
        model = TextClassifier(encoder.start(blueprint, hints), outline)
    if multi_label:
        model.head.bias.assign(np.full(len(outline.classes), _MULTI_LABEL_BIAS))
    if earlier:
        _carry_over(earlier, model)
    return model


def new_outline(
    labels: Set[Label],
    word_list: WordList,
    config: Config,
    earlier: TextClassifier | None = None,
    votes: VoteTally | None = None,
) -> Outline:
    """Says what a model reads and answers, given the distinct labels of its rows."""
    multi_label = config.data.multi_label or any(isinstance(label, tuple) for label in labels)
    multi_label |= bool(votes and votes.multi_label)
    found = sorted({name for label in labels for name in names_in(label)})
    known = earlier.outline.classes if earlier else []
    ties = checked_classes(found, UNLABELLED in labels, word_list, known, config, votes=votes)
    classes, class_of_side, warnings = ties
    for warning in warnings:
        events.warn(warning)
    earlier_list = earlier and Renaming(config.data.renamed).word_list(earlier.outline.word_list)
    descriptions = class_descriptions(config, word_list, ties, earlier_list)
    word_list = _steering_part(word_list, config, earlier)
    other = config.data.other_class
    spreads = (
        earlier.outline.spreads if earlier else encoder_class(config.model.encoder).is_pretrained
    )
    return Outline(
        classes=classes,
        multi_label=multi_label,
        max_words=config.read_words,
        word_list=word_list,
        class_of_side=class_of_side,
        descriptions=descriptions,
        renamed=dict(config.data.renamed),
        other_class=next((c for c in classes if label_key(c) == label_key(other)), None),
        splitter=config.splitter,
        # Fine-tuning reads a long text from its start, and so must the frozen fit before it.
        spreads=config.has_frozen_encoder and spreads,
    )


def _steering_part(word_list: WordList, config: Config, earlier: TextClassifier | None) -> WordList:
    """Returns what the model keeps. An earlier run's ignored words stay so, unless listed."""
    inherited = earlier.outline.word_list.ignored if earlier else []
    ignored = [*word_list.ignored, *(e for e in inherited if e not in word_list.weights)]
    sides = word_list.sides if config.supervision.sides else {}
    others = word_list.other_sides if sides else {}
    ignored = list(dict.fromkeys(ignored))
    return WordList(
        sides=sides,
        other_sides=others,
        ignored=ignored,
        binding=word_list.binding,
        descriptions=word_list.descriptions,
    )


def _carry_over(earlier: TextClassifier, model: TextClassifier) -> None:
    """Copies the earlier weights into `model`. New words and classes keep their fresh ones.

    A merged class takes the mean of its parts' weights, and is as likely as they were together.
    """
    model.encoder.carry_over(earlier.encoder)
    model.familiarity = earlier_familiarity(earlier)
    model.attention.set_weights(earlier.attention.get_weights())
    if model.is_centred:
        model.centre.assign(earlier.centre.numpy())
    names, keys = model.outline.classes, [label_key(name) for name in model.outline.classes]
    columns = [
        names.index(name) if name in names else keys.index(label_key(name))
        for name in map(Renaming(model.outline.renamed).name, earlier.outline.classes)
    ]
    parts = np.bincount(columns, minlength=len(names))

    def widened(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        new[..., columns] = 0
        for part, column in enumerate(columns):
            new[..., column] += old[..., part] / np.float32(parts[column])
        return new

    kernel, bias = map(widened, earlier.head.get_weights(), model.head.get_weights())
    model.head.set_weights([kernel, bias + np.log(parts.clip(1))])
    if path := earlier.ngrams:
        kernel = widened(path.kernel, np.zeros((len(path.keys), len(keys)), np.float32))
        bias = widened(path.bias, np.zeros(len(keys), np.float32))
        say = earlier.calibration.ngrams / earlier.calibration.attention
        calibration = replace(model.calibration, ngrams=say)
        model.complete(replace(path, kernel=kernel, bias=bias), calibration)
