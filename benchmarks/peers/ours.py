"""SANA's side. Each function takes an unfitted `sana.Classifier`, and returns one measurement."""

import functools
import tempfile
from pathlib import Path

import numpy as np
from clock import predicted, timed
from samples import Problem
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

import sana.runs.bundle  # The first fit would import all this on the clock.
from sana.core import disk
from sana.core.config import Config
from sana.core.presets import FROZEN
from sana.corpus.dataset import Dataset
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.row import Row
from sana.corpus.words import split_texts
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.encoders.transformer.checkpoint import fetch_checkpoint
from sana.serving.export.saved_model import export_model
from sana.studies.explaining.case import Case, cases_of
from sana.studies.explaining.explainers import Explainer
from sana.studies.explaining.faithfulness import agreement
from sana.training.classification.starting_point import starting_model
from sana.training.classification.text_rows import word_rows
from sana.training.frozen import state_cache
from sana.training.frozen.states import encode, unit
from sana.training.task import Start

SCRIPT_COST = 30
state_cache._MAX_BYTES *= 3  # A whole pool and its test rows stay in memory.
disk.STALE_CACHE_BYTES = 1 << 40  # RESULTS keeps the states of every set.


def score(classifier: sana.Classifier, problem: Problem) -> dict:
    found = _fit(classifier, problem) | {"answers": classifier.predict(problem.test).tolist()}
    return found | {"validation": classifier._bundle.record["validation"]}


def embeddings(texts: list[str], config: Config, folder: Path) -> np.ndarray:
    """Returns the sentence embeddings. The states behind them stay in `folder` and in memory."""
    model = _untrained(config.model.pretrained)
    states = encode(word_rows(model, split_texts(texts)), model, cache=folder)
    return unit(states.means)


def script(problem: Problem, config: Config, folder: Path) -> dict:
    """The ten-line script's accuracy, on our own encoder's embeddings of the whole texts."""
    train, test = (embeddings(texts, config, folder) for texts in (problem.texts, problem.test))
    head = LogisticRegression(C=SCRIPT_COST, max_iter=1000).fit(train, problem.labels)
    return {"answers": head.predict(test).tolist()}


@functools.cache
def _untrained(pretrained: str) -> TextClassifier:
    config = Config().updated(FROZEN | {"model.encoder": "bert", "model.pretrained": pretrained})
    rows = Dataset.of(Row(0, name, name) for name in "ab")
    return starting_model(rows, WordList(), Start(), config)


def speed(classifier: sana.Classifier, problem: Problem, word_list: dict[str, list[str]]) -> dict:
    """Times a fit, and prediction by its export. Then it refits with the list, and half of it."""
    found = _fit(classifier, problem)
    with tempfile.TemporaryDirectory() as scratch:
        export_model(classifier._bundle.model, Path(scratch))
        model = sana.load(scratch)
        names = np.array(model.classes)
        found |= predicted(lambda texts: names[model.probabilities(texts).argmax(1)], problem.test)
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
    fetch_checkpoint(Config().model.pretrained)
