"""Step 4, `score`: a solution's logits and evidence. The exported graph is its only twin."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from sana.models.classifier.familiarity import Familiarity
from sana.models.classifier.list_path import ListPath
from sana.models.classifier.ngram_features import share_among_words
from sana.models.classifier.rules import Ruling
from sana.training.classification.ngram_matrix import feature_matrix, path_logits
from sana.training.frozen.solution import Solution
from sana.training.frozen.states import States, unit

_CHUNK_WORDS = 20_000


class Scores(NamedTuple):
    """Each is (texts, classes). The three paths' own logits are not yet calibrated."""

    logits: np.ndarray
    attention: np.ndarray
    ngrams: np.ndarray
    votes: np.ndarray


def score(solution: Solution, states: States, texts: np.ndarray | None = None) -> Scores:
    """Scores the `texts` with these numbers, or all of them."""
    texts = np.arange(len(states)) if texts is None else texts
    scores = _before_rules(solution, states, texts)
    if not solution.rules.entries:
        return scores
    logits = np.zeros((len(states), scores.logits.shape[1]), np.float32)
    logits[texts] = scores.logits
    pushes = _ruling(solution, states, logits).pushes[texts]
    return scores._replace(logits=scores.logits + _centred(pushes, solution))


def unfamiliar(familiarity: Familiarity, states: States) -> np.ndarray:
    """Says for each text whether it is unlike the training texts."""
    words = states.words
    folded = tf.gather(tf.constant(words.tables["folded"], tf.string), words.per_word["word"])
    by_text = tf.RaggedTensor.from_row_lengths(folded, words.lengths.astype(np.int64))
    return familiarity.unfamiliar(by_text, tf.constant(states.means)).numpy()


def rules_of(solution: Solution, states: States) -> list[str | None]:
    """Returns the binding entry that decides each text, or None."""
    hits = states.hits(solution.rules.phrases)
    return solution.rules.named(solution.rules.first(len(states), hits.texts, hits.phrases))


def _ruling(solution: Solution, states: States, logits: np.ndarray) -> Ruling:
    hits = states.hits(solution.rules.phrases)
    return solution.rules.decide(logits, hits.texts, hits.phrases, solution.multi_label)


def _before_rules(solution: Solution, states: States, texts: np.ndarray) -> Scores:
    attention = solution.head.logits(head_inputs(states, solution.scorer, solution.centre, texts))
    ngrams = votes = np.zeros_like(attention)
    if path := solution.ngrams:
        ngrams = path_logits(path, states.ngrams.count(texts))
    if solution.listed:
        votes = vote_logits(solution.listed, states)[texts]
    logits = solution.calibration.mix(attention, ngrams) + votes
    return Scores(_centred(logits, solution), attention, ngrams, votes)


def evidence(solution: Solution, states: States, columns: np.ndarray) -> np.ndarray:
    """Returns each word's contribution to the logit of the class that `columns` gives its text.

    A text's contributions and the logit of an empty text add up to its own logit.
    """
    of_word = columns.repeat(states.words.lengths)
    found = np.zeros(len(of_word), np.float32)
    attention, pooled = states.pooling(solution.scorer)
    kernel = solution.calibration.attention * _centred(solution.head.kernel, solution)
    sizes = np.linalg.norm(pooled - solution.centre, axis=1).clip(1e-6).repeat(states.lengths)
    for start in range(0, len(attention), _CHUNK_WORDS):
        words = np.arange(start, min(start + _CHUNK_WORDS, len(attention)))
        places, vectors = states.places[words], states.vectors(words) - solution.centre
        pushes = np.einsum("wf,wf->w", vectors, kernel.T[of_word[places]])
        found[places] = attention[words] * pushes / sizes[words]
    if path := solution.ngrams:
        features = feature_matrix(
            states.ngrams.count(np.arange(len(states))), path.keys, path.rarity
        )
        kernel = solution.calibration.ngrams * _centred(path.kernel, solution)
        slots = features.slot_shares(
            np.arange(len(found)), np.arange(len(states)).repeat(states.words.lengths)
        )
        slots *= kernel[features.slot_ids, of_word[:, None]]
        found += share_among_words(slots[..., None]).numpy()[:, 0]
    if listed := solution.listed:
        hits = states.hits(listed.phrases.tolist())
        classes, votes = listed.classes[hits.phrases], hits.shares * listed.votes[hits.phrases]
        totals = _vote_totals(listed, states)[hits.texts, classes]
        shares = listed.scale * np.log1p(2 * totals) * votes / totals.clip(1e-30)
        toward = _centred(np.eye(len(listed.bias)), solution)[classes, of_word[hits.words]]
        np.add.at(found, hits.words, shares * toward)
    if solution.rules.entries:
        hits, logits = (
            states.hits(solution.rules.phrases),
            _before_rules(solution, states, np.arange(len(states))).logits,
        )
        classes = np.array(solution.rules.classes)[hits.phrases]
        toward = _centred(np.eye(logits.shape[1]), solution)[classes, of_word[hits.words]]
        np.add.at(found, hits.words, _ruling(solution, states, logits).shares * toward)
    return found


def head_inputs(
    states: States, scorer: np.ndarray, centre: np.ndarray, texts: np.ndarray
) -> np.ndarray:
    """Returns each text's pooled state as a direction from `centre`, or zeros if it has no word."""
    return unit(states.pooling(scorer).pooled[texts] - centre) * (states.lengths[texts, None] > 0)


def vote_logits(listed: ListPath, states: States) -> np.ndarray:
    return listed.scale * np.log1p(2 * _vote_totals(listed, states)) + listed.bias


def _vote_totals(listed: ListPath, states: States) -> np.ndarray:
    hits = states.hits(listed.phrases.tolist())
    totals = np.zeros((len(states), len(listed.bias)), np.float32)
    np.add.at(
        totals, (hits.texts, listed.classes[hits.phrases]), hits.shares * listed.votes[hits.phrases]
    )
    return totals


def _centred(values: np.ndarray, solution: Solution) -> np.ndarray:
    """Softmax ignores a shift that all classes share, so such a shift is no evidence."""
    return values if solution.multi_label else values - values.mean(-1, keepdims=True)
