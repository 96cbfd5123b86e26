"""SANA's side. Each function takes an unfitted `sana.Classifier`, and returns one measurement."""

import functools
from dataclasses import replace

import numpy as np
import tensorflow as tf
from clock import predicted, timed
from samples import Problem
from sklearn.base import clone

import sana.runs.bundle  # The first fit would import all this on the clock.
from sana.core.config import ModelSettings
from sana.corpus.words import split_texts
from sana.models.classifier.ngram_path import NgramScorer
from sana.models.encoders.transformer.checkpoint import fetch_checkpoint
from sana.studies.explaining.case import Case, cases_of
from sana.studies.explaining.explainers import Explainer
from sana.studies.explaining.faithfulness import agreement


def score(classifier: sana.Classifier, problem: Problem) -> dict:
    return _fit(classifier, problem) | {"answers": classifier.predict(problem.test).tolist()}


def score_remembering(classifier: sana.Classifier, problem: Problem) -> dict:
    """Like `score`, but encodes the test texts only once for all fits of one frozen encoder."""
    found, encoder = _fit(classifier, problem), classifier._bundle.model.encoder
    if found["encoder"] != "bert" or not encoder.is_frozen:
        return found | {"answers": classifier.predict(problem.test).tolist()}
    known, missing = _test_states(tuple(problem.test)), {}

    def states(ids: np.ndarray) -> np.ndarray:
        if (key := (ids.shape, ids.tobytes())) in known:
            return known[key]
        missing[key] = ids.copy()  # Encoding here, inside the graph, could deadlock.
        return np.zeros((*ids.shape[:2], encoder.features), np.float32)

    def call(ids: tf.Tensor, dropout_seed: None = None) -> tf.Tensor:
        remembered = tf.numpy_function(states, [ids], tf.float32)
        return tf.ensure_shape(remembered, [None, None, encoder.features])

    encoder.call = call
    answers = classifier.predict(problem.test)
    if missing:
        encode = tf.function(
            lambda ids: encoder.network(ids), [tf.TensorSpec([None] * 3, tf.int32)]
        )
        known.update({key: encode(ids).numpy() for key, ids in missing.items()})
        answers = classifier.predict(problem.test)
    return found | {"answers": answers.tolist()}


@functools.lru_cache(maxsize=1)
def _test_states(texts: tuple[str, ...]) -> dict:
    return {}


def score_paths(classifier: sana.Classifier, problem: Problem) -> dict:
    """Also scores the fitted model without its attention path, which takes no encoding.

    The calibration was chosen for both paths together and can handicap one alone, so the n-gram
    path is scored without it too.
    """
    found, model = score_remembering(classifier, problem), classifier._bundle.model
    path, words = model.ngrams, split_texts(problem.test, model.outline.max_words).folded
    scorer = NgramScorer(path.keys, path.rarity, path.kernel)
    logits = scorer.scores(scorer.features(words), words.nrows()).numpy() + path.bias
    removed = replace(model.calibration, attention=0.0).mix(logits, logits)
    for name, values in {"removed": removed, "ngrams": logits}.items():
        answers = [model.outline.classes[column] for column in values.argmax(1)]
        found[f"{name}_f1"] = problem.scored({"answers": answers})["f1"]
    return found


def speed(classifier: sana.Classifier, problem: Problem, word_list: dict[str, list[str]]) -> dict:
    """Times a fit and prediction. Then it refits with the list, and with half of its entries."""
    found = _fit(classifier, problem) | predicted(classifier.predict, problem.test)
    half = {name: words[::2] for name, words in word_list.items()}
    for name, lexicon in {"added": word_list, "edited": half}.items() if word_list else ():
        found[name] = _fit(clone(classifier).set_params(lexicon=lexicon), problem)["seconds"]
    return found


def explanations(classifier: sana.Classifier, explainer: Explainer, rows: list[dict]) -> dict:
    """Judges a fitted classifier's explanations of rows that people highlighted."""
    rationales, precisions, falls = {row["text"]: row["rationale"] for row in rows}, [], []
    for case in cases_of(classifier._bundle.predictor, rationales):
        scores = explainer(case)
        precisions.append(agreement(case, scores, rationales[case.text]))
        falls.append(_fall_without_top_tenth(case, scores))
    precision = np.mean([value for value in precisions if value is not None])
    return {"texts": len(falls), "precision": float(precision), "fall": float(np.mean(falls))}


def _fall_without_top_tenth(case: Case, scores: np.ndarray) -> float:
    count = len(scores)
    order = np.lexsort([np.random.default_rng(count).random(count), -scores])
    kept = np.argsort(order) >= -(-count // 10)
    before, after = case.probabilities(np.stack([np.ones(count, bool), kept]))
    return before - after


def _fit(classifier: sana.Classifier, problem: Problem) -> dict:
    if classifier.preset != "offline":
        _download()
    seconds = timed(lambda: classifier.fit(problem.texts, problem.labels))[1]
    return {"seconds": seconds, "encoder": classifier._bundle.model.settings.encoder}


@functools.cache
def _download() -> None:
    fetch_checkpoint(ModelSettings().pretrained)
