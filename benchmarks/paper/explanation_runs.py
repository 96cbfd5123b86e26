"""The recurrent model's explanations beside other methods, on texts that people highlighted."""

import time

import numpy as np
from bench import Bench
from peer_process import peer_explainer

from sana.core.settings import resolve_config
from sana.corpus.lexicons.sources import load_word_list
from sana.corpus.reading.row import Row
from sana.models.classifier.text_classifier import TextClassifier
from sana.serving.runtime.live_predictor import LivePredictor
from sana.studies.explaining.case import Case, cases_of
from sana.studies.explaining.explainers import evidence, explainers
from sana.studies.explaining.faithfulness import judge
from sana.studies.trials import NO_LIST, Trials, sample

# Movies has no highlighted test split.
SPLITS = {"yelp-hat": "test", "movies": "dev"}
TEXTS = {"yelp-hat": 100, "movies": 15}
TIMED_TEXTS = {"yelp-hat": 9, "movies": 3}


def compare(bench: Bench, name: str, texts: int) -> dict:
    model, rows = _model(bench, name), _highlighted(bench, name)
    predictor = LivePredictor(model)
    rationales = {row.text: row.rationale for row in rows}
    cases = cases_of(predictor, (row.text for row in sample(rows, texts)))
    figures = {
        method: judge(explainer, cases, rationales)
        for method, explainer in explainers(model, load_word_list("vader", print)).items()
    }
    # These two come with the prediction, so that is their cost.
    seconds = float(np.median([_seconds_to_predict(case) for case in cases]))
    figures["Evidence"]["seconds"] = figures["Attention"]["seconds"] = seconds
    for method in ("LIME", "SHAP"):
        with peer_explainer(bench.peer_python, method) as explainer:
            figures[method] = judge(explainer, cases, rationales)
    return figures


def every_text(bench: Bench, name: str) -> dict:
    rationales = {row.text: row.rationale for row in _highlighted(bench, name)}
    return judge(evidence, cases_of(LivePredictor(_model(bench, name)), rationales), rationales)


def _model(bench: Bench, name: str) -> TextClassifier:
    config = resolve_config(overrides={"model.encoder": "gru", "data.folds": 1})
    trials = Trials(f"{name}-default", bench.rows(name, "train"), config, bench.work)
    return trials.train(NO_LIST).model


def _highlighted(bench: Bench, name: str) -> list[Row]:
    return [row for row in bench.rows(name, SPLITS[name]) if row.rationale]


def _seconds_to_predict(case: Case) -> float:
    started = time.perf_counter()
    case.predictor.predict([case.text])
    return time.perf_counter() - started
