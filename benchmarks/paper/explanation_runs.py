"""The `default` model's explanations beside other methods, on texts that people highlighted."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from bench import Bench

from sana.analysis.experiment import sample
from sana.analysis.explaining.case import Case, cases_of
from sana.analysis.explaining.explainers import Explainer, evidence, explainers
from sana.analysis.explaining.faithfulness import judge
from sana.analysis.trials import NO_LIST, Trials
from sana.core.config import Config
from sana.corpus.lexicons.sources import load_word_list
from sana.corpus.reading.reader import Row
from sana.models.text_model import TextModel
from sana.serving.runtime.live_predictor import LivePredictor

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
        with _peer(bench.peer_python, method) as explainer:
            figures[method] = judge(explainer, cases, rationales)
    return figures


def every_text(bench: Bench, name: str) -> dict:
    rationales = {row.text: row.rationale for row in _highlighted(bench, name)}
    return judge(evidence, cases_of(LivePredictor(_model(bench, name)), rationales), rationales)


def _model(bench: Bench, name: str) -> TextModel:
    trials = Trials(f"{name}-default", bench.rows(name, "train"), Config(), bench.work)
    return trials.train(NO_LIST).model


def _highlighted(bench: Bench, name: str) -> list[Row]:
    return [row for row in bench.rows(name, SPLITS[name]) if row.rationale]


def _seconds_to_predict(case: Case) -> float:
    started = time.perf_counter()
    case.predictor.predict([case.text])
    return time.perf_counter() - started


@contextmanager
def _peer(python: Path, method: str) -> Iterator[Explainer]:
    command = [python, Path(__file__).with_name("peer_explainers.py"), method]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as process:

        def exchange(value: object) -> dict:
            print(json.dumps(value), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        def explain(case: Case) -> np.ndarray:
            column = case.predictor.classes.index(case.prediction.label)
            reply = exchange(" ".join(case.words).lower())
            while "ask" in reply:
                reply = exchange(case.predictor.probabilities(reply["ask"])[:, column].tolist())
            return np.array(reply["scores"])

        yield explain
