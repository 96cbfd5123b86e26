"""Learns what the training texts are like, and how far an ordinary text strays from them.

Each text is measured against the others, so that the limits hold for new texts too.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import tensorflow as tf
from scipy import sparse

from sana.models.classifier.familiarity import HAS_LETTER, Familiarity
from sana.models.classifier.ngram_features import word_hashes
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.frozen.states import unit
from sana.training.rows import Rows

_MAX_TEXTS, _MAX_GROUPED = 20_000, 3000
_UNKNOWN_TAIL, _FAR_TAIL = 0.005, 0.003  # The shares of the training texts that each test flags.
_SHORT_TAIL = 0.05
_UNKNOWN_RANGE, _UNKNOWN_DEVIATIONS, _FAR_DEVIATIONS = (0.45, 0.85), 3, 4
# A vocabulary larger than this is multilingual. Past its commonest words, the short ones are
# initials and other languages' words.
_ONE_LANGUAGE, _COMMONEST, _SHORTEST = 60_000, 1500, 4
_OWN_LANGUAGE = 0.6  # A vocabulary holds this share of the words of texts in its own language.
_TEXTS_A_GROUP, _SMALLEST_GROUP, _MAX_GROUPS, _STEPS = 20, 5, 32, 8


def known_words(model: TextClassifier, rows: Rows, texts: np.ndarray) -> Familiarity:
    """Adds the words of `texts` to those that the model knows from a `--from` run."""
    sample = rows.take(distinct_texts(rows, texts))
    spellings = tf.constant(rows.tables["folded"], tf.string)
    has_letter = tf.strings.regex_full_match(spellings, HAS_LETTER).numpy()[sample.per_word["word"]]
    hashes = _hashes(spellings)[sample.per_word["word"][has_letter]]
    owners = np.arange(len(sample)).repeat(sample.lengths)[has_letter]
    words, numbers = np.unique(hashes, return_inverse=True)

    earlier = model.familiarity
    given = _hashes(tf.constant(_whole_words(model), tf.string))
    if not len(hashes) or np.isin(hashes, given).mean() < _OWN_LANGUAGE:
        given = given[:0]
    given = np.union1d(given, earlier.words) if earlier else given
    holders = np.bincount(np.unique(numbers * len(sample) + owners) // max(len(sample), 1))
    is_unknown = ((holders < 2) & ~np.isin(words, given))[numbers]
    shares = np.bincount(owners, is_unknown, 1) / (np.bincount(owners, minlength=1) + 1)
    # Few texts say little about their tail, so their spread counts too.
    usual = np.clip(shares.mean() + _UNKNOWN_DEVIATIONS * shares.std(), *_UNKNOWN_RANGE)
    most = max(
        usual, np.quantile(shares, 1 - _UNKNOWN_TAIL), earlier.most_unknown if earlier else 0
    )
    short = np.quantile(sample.lengths, _SHORT_TAIL) if len(sample) else 1
    fewest = max(short, earlier.fewest_words if earlier else 1)
    return Familiarity(
        words=np.union1d(words, given),
        most_unknown=np.array(most, np.float32),
        groups=earlier.groups if earlier else np.zeros((0, model.encoder.features), np.float32),
        fewest_words=np.array(fewest, np.float32),
        least_cosine=earlier.least_cosine if earlier else np.array(1, np.float32),
    )


def earlier_familiarity(earlier: TextClassifier) -> Familiarity:
    """Returns what a `--from` model knows. One of format 1 or 2 has only its vocabulary."""
    if earlier.familiarity:
        return earlier.familiarity
    words = np.unique(_hashes(tf.constant(earlier.encoder.blueprint.words, tf.string)))
    groups = np.zeros((0, earlier.encoder.features), np.float32)
    return Familiarity(words, np.zeros((), np.float32), groups, -np.ones((), np.float32))


def with_groups(known: Familiarity, states: np.ndarray) -> Familiarity:
    """Groups some texts by k-means on the directions of their mean `states`."""
    if len(states := states[:_MAX_GROUPED]) < _TEXTS_A_GROUP:
        return known
    points = unit(states)
    sums = points[: min(len(points) // _TEXTS_A_GROUP, _MAX_GROUPS)]
    for _ in range(_STEPS):
        groups = (points @ unit(sums).T).argmax(1)
        cells = np.ones(len(points), np.float32), (groups, np.arange(len(points)))
        sums = sparse.csr_matrix(cells, (len(sums), len(points))) @ points
    cosines = points @ unit(sums).T
    cosines[np.arange(len(points)), groups] = np.sum(points * unit(sums[groups] - points), 1)
    is_kept = np.bincount(groups, minlength=len(sums)) >= _SMALLEST_GROUP
    nearest = cosines[:, is_kept].max(1)
    usual = nearest.mean() - _FAR_DEVIATIONS * nearest.std()
    least = min(usual, np.quantile(nearest, _FAR_TAIL), known.least_cosine)
    # A long line of `--from` runs keeps the groups of the last few.
    kept = np.r_[known.groups, unit(sums[is_kept])][-8 * _MAX_GROUPS :]
    return replace(known, groups=kept, least_cosine=np.array(least, np.float32))


def distinct_texts(rows: Rows, texts: np.ndarray) -> np.ndarray:
    """Returns a sample of `texts` with no copies, which their order and labels do not change."""
    return texts[np.unique(rows.per_row["key"][texts], return_index=True)[1][:_MAX_TEXTS]]


def _whole_words(model: TextClassifier) -> Sequence[str]:
    """Returns the words of a pretrained vocabulary. A few texts show little of their language."""
    shape = model.encoder.blueprint.shape
    pieces = shape.get("pieces", []) if isinstance(shape, dict) else []
    words = [piece.lstrip("Ġ▁").lower() for piece in pieces if len(pieces) <= _ONE_LANGUAGE]
    words = [word for word in words if len(word) > 1 and word.isascii() and word.isalpha()]
    return words[:_COMMONEST] + [word for word in words[_COMMONEST:] if len(word) >= _SHORTEST]


def _hashes(words: tf.Tensor) -> np.ndarray:
    return word_hashes(words)[:, 0].numpy()
