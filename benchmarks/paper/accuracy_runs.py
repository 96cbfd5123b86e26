"""Single trainings, each with its test accuracy."""

from dataclasses import replace

from bench import Bench

from sana.analysis.evaluation.answers import right_answers
from sana.core.settings import resolve_config
from sana.corpus.reading.row import Row
from sana.corpus.words import encode, split_words
from sana.serving.runtime.live_predictor import LivePredictor
from sana.studies.saved_runs import Trained
from sana.studies.trials import NO_LIST, Trials, sample

_CURVE_TEST_ROWS = 2000
_CURVE_SETTINGS = {"training__epochs": 30, "adaptation__rounds": 3, "adaptation__epochs": 2}
_BERT = {
    "data.folds": 1,
    "model.encoder": "bert",
    "model.pretrained": "google-bert/bert-base-uncased",
    "ngrams.enabled": False,
    "training.epochs": 1,
    "training.pretrained_learning_rate": 6.25e-5,
    "training.calibrate": False,
    "adaptation.rounds": 0,
}


def arm(bench: Bench, name: str, seed: int, which: str) -> dict:
    return _scored(bench.train(bench.trials(name, seed), which), bench.test_rows(name))


def threshold(bench: Bench, epsilon: float) -> dict:
    trained = bench.train(bench.trials("sst2"), "task-sana", threshold=epsilon)
    return _scored(trained, bench.test_rows("sst2"))


def two_layers(bench: Bench, residual: bool, which: str) -> dict:
    variant = "-residual" if residual else "-stacked"
    settings = {"model__layers": 2, "model__residual": residual, "adaptation__epochs": 2}
    trials = bench.trials("sst2", 0, variant, **settings)
    return _scored(bench.train(trials, which), bench.test_rows("sst2"))


def bert(bench: Bench) -> dict:
    config = resolve_config("accurate", overrides=_BERT)
    trials = Trials("sst2-bert", bench.rows("sst2", "train"), config, bench.work)
    return _scored(trials.train(NO_LIST), bench.test_rows("sst2"))


def curve_point(bench: Bench, name: str, size: int, which: str) -> dict:
    trials = bench.trials("imdb", **_CURVE_SETTINGS)
    if name == "movies":
        # These reviews are long, and give their verdict at the end.
        limit = trials.config.read_words
        rows = _endings(bench.rows(name, "train"), limit)
        test = _endings(bench.rows(name, "dev") + bench.rows(name, "test_unannotated"), limit)
        trials = replace(trials, rows=rows, start=bench.start(name))
    else:
        test = bench.test_rows(name, _CURVE_TEST_ROWS)
    trials = replace(trials, name=f"{name}-{size}-rows", rows=sample(trials.rows, size))
    return _scored(bench.train(trials, which), test)


def _scored(trained: Trained, test: list[Row]) -> dict:
    right = right_answers(LivePredictor(trained.model), test)
    return {"accuracy": float(right.mean()), "test_rows": len(test)} | trained.facts


def _endings(rows: list[Row], words: int) -> list[Row]:
    starts = split_words(encode([row.text for row in rows])).starts[:, -words:][:, :1]
    return [
        row._replace(
            text=row.text[cut:],
            rationale=[[max(a - cut, 0), b - cut] for a, b in row.rationale or [] if b > cut],
        )
        for row, (cut,) in zip(rows, starts.to_list(), strict=True)
    ]
