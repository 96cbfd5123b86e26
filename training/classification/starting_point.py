"""The model that training starts from: random, pretrained, or an earlier run's."""

from collections.abc import Mapping
from dataclasses import replace

import keras
import numpy as np

from sana.core.config import SHAPE_SETTINGS, Config
from sana.core.earlier_run import require_same_kind
from sana.corpus.labels import label_key
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.vocabulary import FIRST_WORD_ID
from sana.corpus.words import folded_words
from sana.models.attention_classifier import AttentionClassifier
from sana.models.encoders.transformer.checkpoint import load_checkpoint
from sana.models.text_model import TextModel
from sana.training.classification.calibration import Calibration

# Files differ in scale, and unit-length vectors learn slowly. All are brought to this mean size.
_VECTOR_SCALE = 0.17
_SIDE_SCALE = 0.4
# Most labels are absent from most rows.
_MULTI_LABEL_BIAS = -2.0


def starting_model(
    config: Config,
    words: list[str],
    classes: list[str],
    *,
    multi_label: bool = False,
    word_list: WordList | None = None,
    vectors: Mapping[str, np.ndarray] | None = None,
    earlier: TextModel | None = None,
) -> TextModel:
    """Draws new weights from the seed. Pretrained vectors set the embedding size."""
    word_list = _steering_part(word_list or WordList(), config, earlier)
    sides, settings = _single_words(word_list.sides), config.model
    ignored = _single_words(dict.fromkeys(word_list.ignored))
    words = [word for word in [*words, *(vectors or sides)] if word not in ignored]
    changes = {"attended_words": config.attended_words}
    if vectors:
        changes["embedding_size"] = len(next(iter(vectors.values())))
    checkpoint, bert = None, earlier.bert if earlier else None
    if earlier:
        kind = earlier.settings.encoder, earlier.ngrams is not None, earlier.multi_label
        require_same_kind(*kind, config, multi_label)
        changes |= earlier.settings.model_dump(include=SHAPE_SETTINGS)
        known = set(map(label_key, classes))
        words = [*earlier.words, *words]
        classes = sorted([*classes, *(c for c in earlier.classes if label_key(c) not in known)])
    elif settings.encoder == "bert":
        checkpoint = load_checkpoint(settings.pretrained)
        bert = checkpoint.shape
    model = TextModel(
        settings=settings.model_copy(update=changes),
        max_words=config.read_words,
        words=list(dict.fromkeys(words)),
        classes=classes,
        calibration=_usual_calibration(config, len(classes)),
        multi_label=multi_label,
        word_list=word_list,
        bert=bert,
    )
    keras.utils.set_random_seed(config.seed)
    network = model.network()
    if multi_label:
        network.head.bias.assign(np.full(len(classes), _MULTI_LABEL_BIAS))
    if checkpoint:
        network.encoder.set_weights(checkpoint.weights)
    elif vectors:
        _set_vectors(network, model.words, vectors, settings.tune_vectors)
    elif not model.bert:
        _start_sides_alike(network, model.words, sides, config.seed)
    if earlier:
        model = _carry_over(earlier, model, network)
    return model.with_weights(network.get_weights())


def _steering_part(word_list: WordList, config: Config, earlier: TextModel | None) -> WordList:
    """An earlier run's ignored words stay ignored, unless the new list names them."""
    inherited = earlier.word_list.ignored if earlier else []
    ignored = [*word_list.ignored, *(e for e in inherited if e not in word_list.weights)]
    sides = word_list.sides if config.supervision.sides else {}
    return WordList(sides=sides, ignored=list(dict.fromkeys(ignored)))


def _single_words(entries: Mapping) -> dict:
    split = zip(folded_words(list(entries)) if entries else [], entries.values(), strict=True)
    return {words[0]: value for words, value in split if len(words) == 1}


def _usual_calibration(config: Config, classes: int) -> Calibration:
    """Typical of what validation rows choose where there are plenty."""
    if not config.ngrams.enabled:
        return Calibration.fixed(1.0, 0.0, classes)
    if config.model.encoder == "bert":
        return Calibration.fixed(0.5, 2.0, classes)
    return Calibration.fixed(0.15, 4.0, classes)


def _set_vectors(
    network: AttentionClassifier, words: list[str], vectors: Mapping[str, np.ndarray], tune: bool
) -> None:
    rows = [index for index, word in enumerate(words, FIRST_WORD_ID) if word in vectors]
    table, tunable = network.embeddings.numpy(), network.tunable.numpy()
    given = np.stack([vectors[words[row - FIRST_WORD_ID]] for row in rows])
    table[rows] = given * (_VECTOR_SCALE / (np.sqrt(np.mean(given**2)) or 1))
    tunable[rows] = tune
    network.embeddings.assign(table)
    network.tunable.assign(tunable)


def _start_sides_alike(
    network: AttentionClassifier, words: list[str], sides: dict[str, tuple[str, float]], seed: int
) -> None:
    """What the encoder learns of some of a side's words then holds for the rest."""
    table, random = network.embeddings.numpy(), np.random.default_rng(seed)
    names = sorted({name for name, _ in sides.values()})
    directions = {name: random.normal(0, _SIDE_SCALE, table.shape[1]) for name in names}
    for row, word in enumerate(words, FIRST_WORD_ID):
        if word in sides:
            table[row] += sides[word][1] * directions[sides[word][0]]
    network.embeddings.assign(table)


def _carry_over(earlier: TextModel, model: TextModel, network: AttentionClassifier) -> TextModel:
    """Copies the earlier weights into `network`. New words and classes keep their fresh ones."""
    before = earlier.network()
    network.encoder.set_weights(before.encoder.get_weights())
    network.attention.set_weights(before.attention.get_weights())
    for name in () if model.bert else ("embeddings", "tunable"):
        old, new = getattr(before, name).numpy(), getattr(network, name)
        new.assign(np.concatenate([old, new.numpy()[len(old) :]]))
    keys = [label_key(name) for name in model.classes]
    columns = [keys.index(label_key(name)) for name in earlier.classes]

    def widened(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        new[..., columns] = old
        return new

    heads = zip(before.head.get_weights(), network.head.get_weights(), strict=True)
    network.head.set_weights([widened(old, new) for old, new in heads])
    if not (path := earlier.ngrams):
        return model
    kernel = widened(path.kernel, np.zeros((len(path.keys), len(keys)), np.float32))
    bias = widened(path.bias, np.zeros(len(keys), np.float32))
    return replace(model, ngrams=path._replace(kernel=kernel, bias=bias))
