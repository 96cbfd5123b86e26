"""The paper's two tests of attention as an explanation (its section 5.4)."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import tensorflow as tf
from scipy import special

from sana.corpus.words import encode, split_words
from sana.models.classifier.text_classifier import TextClassifier
from sana.studies.explaining.case import Case

_SHUFFLES = 100
_BATCH_TEXTS = 16
_REACH = 2
_TINY = 1e-12


def permutation_tvds(model: TextClassifier, texts: Sequence[str], seed: int = 0) -> np.ndarray:
    """Returns (texts, 2): the words attended, and the median TVD over 100 shuffles of attention.

    The states stay as they are (Jain and Wallace 2019). With several labels, the TVD is the
    largest change in one label's probability.
    """
    random, found = np.random.default_rng(seed), []

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    def parts(batch: tf.Tensor) -> list[tf.Tensor]:
        run = model.read(split_words(batch, model.outline.splitter).first(model.outline.max_words))
        return [run.logits, *(run.attended[name] for name in ("rows", "attention", "word_logits"))]

    for start in range(0, len(texts), _BATCH_TEXTS):
        batch = encode(texts[start : start + _BATCH_TEXTS])
        all_logits, rows, attention, word_logits = map(np.asarray, parts(batch))
        for row, logits in enumerate(all_logits):
            mask = rows == row
            shuffled = random.permuted(np.tile(attention[mask], (_SHUFFLES, 1)), axis=1)
            moved = logits + (shuffled - attention[mask]) @ word_logits[mask]
            if model.outline.multi_label:
                tvds = np.abs(special.expit(moved) - special.expit(logits)).max(1)
            else:
                tvds = np.abs(special.softmax(moved, 1) - special.softmax(logits)).sum(1) / 2
            found.append([mask.sum(), np.median(tvds)])
    return np.array(found)


def c_shapley(case: Case) -> np.ndarray:
    """Chen et al. (2018), of order 2, on the answer's log-probability v.

    A word i gets 2 (v(U) - v(U - i)) / (|U| (|U| + 1) (|U| + 2)) from each span U that holds it
    and lies within two words of it. The text outside that window is kept.
    """
    count, kept, owners, weights = len(case.words), [], [], []
    for word in range(count):
        low, high = max(word - _REACH, 0), min(word + _REACH + 1, count)
        for start, end in product(range(low, word + 1), range(word + 1, high + 1)):
            pair = np.ones((2, count), bool)
            pair[:, low:start] = pair[:, end:high] = pair[1, word] = False
            size = end - start
            kept.append(pair)
            owners.append(word)
            weights.append(2 / (size * (size + 1) * (size + 2)))
    values = np.log(case.probabilities(np.concatenate(kept)).clip(_TINY))
    return np.bincount(owners, np.array(weights) * (values[::2] - values[1::2]))


def shapley_divergences(cases: Sequence[Case]) -> dict[str, float]:
    """Returns the mean KL(Shapley || attention) in nats, and the same for even attention.

    Shapley values have signs, so their sizes are made a distribution.
    """
    found = []
    for case in cases:
        sizes = np.abs(c_shapley(case)) + _TINY
        attention = np.array([word.attention for word in case.prediction.evidence]).clip(_TINY)
        others = np.stack([attention, np.full(len(sizes), 1 / len(sizes))])
        found.append(special.rel_entr(sizes / sizes.sum(), others).sum(1))
    return dict(zip(("attention", "even"), np.mean(found, 0).tolist(), strict=True))
