"""Single trainings. Each function returns one row of a table."""

import random
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from sets import Sets, write_rows
from sklearn.metrics import f1_score

import sana
from sana.analysis.evaluation.answers import right_answers
from sana.core.run_folder import RunFolder
from sana.core.settings import resolve_config
from sana.corpus.reading.row import Row
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.model_file import read_model
from sana.serving.runtime.live_predictor import LivePredictor
from sana.studies.linear_baseline import linear_scores
from sana.studies.trials import hold_out, sample

SETTINGS = {"model.encoder": "gru", "data.folds": 1}


def through_the_pipeline(
    train: list[Row], test: list[Row], **options: object
) -> tuple[sana.TrainResult, TextClassifier, float]:
    """Returns the seconds of `sana train` too, without scoring the test rows."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        data, started = write_rows(folder / "train.jsonl", train), time.perf_counter()
        result = sana.train(data, folder / "run", settings=SETTINGS, **options)
        seconds = time.perf_counter() - started
        metrics = sana.evaluate(folder / "run", write_rows(folder / "test.jsonl", test))
        model = read_model(RunFolder(folder / "run").trainable_model())
    return sana.TrainResult(**vars(result) | {"test": metrics}), model, seconds


def accuracy(model: TextClassifier, rows: list[Row], **calibration: object) -> float:
    changed = model.copy()
    changed.complete(model.ngrams, replace(model.calibration, **calibration))
    return 100 * right_answers(LivePredictor(changed), rows).mean()


def linear_accuracy(train: list[Row], test: list[Row], classes: list[str]) -> float:
    """Trains on the rows that SANA trains on. Taking the better weighting on test favours it."""
    scores = linear_scores(_learned(train), [row.text for row in test], classes)
    answers = (np.take(classes, logits.argmax(1)) for logits in scores.values())
    return max(100 * np.mean(given == [row.label for row in test]) for given in answers)


def offline(sets: Sets, name: str) -> dict:
    train, test = sets.split(name)
    result, model, seconds = through_the_pipeline(train, test)
    no_offsets = [0.0] * len(model.outline.classes)
    return {
        "Linear": linear_accuracy(train, test, model.outline.classes),
        "`offline`": 100 * result.test["accuracy"],
        "N-grams alone": accuracy(model, test, attention=0.0, offsets=no_offsets),
        "Attention alone": accuracy(model, test, ngrams=0.0, offsets=no_offsets),
        "Calibration error": f"{result.test['calibration_error']:.3f}",
        "Seconds": round(seconds),
    }


def elsewhere(sets: Sets, name: str, rows: int | None) -> dict:
    """Few rows make a noisy figure, so it is a mean over three samples."""
    figures = []
    for seed in range(3 if rows else 1):
        train, test = sets.split(name, rows, seed)
        test, classifier = sample(test, 2000), sana.Classifier(settings=SETTINGS)
        ours = 100 * classifier.fit(*_columns(train)).score(*_columns(test))
        figures.append([linear_accuracy(train, test, classifier.classes_.tolist()), ours])
    linear, ours = np.mean(figures, 0)
    return {"Rows": len(train), "Linear": linear, "`offline`": ours}


def entities(sets: Sets, lexicon: str) -> dict:
    result, _, _ = through_the_pipeline(*sets.split("20ng", 300), lexicon=lexicon)
    marked = 100 * result.lexicon["word_coverage"]
    return {"Words marked": marked, "Accuracy": 100 * result.test["accuracy"]}


def shortcut(sets: Sets, ignored: bool) -> dict:
    """A made-up word gives the label in 95% of training rows, and the wrong one in test rows."""
    generator, (train, test) = random.Random(0), sets.split("yelp-hat")

    def planted(row: Row, truthful: bool) -> Row:
        words = row.text.split(" ")
        cue = "zorp" if (row.label == "positive") == truthful else "blarg"
        words.insert(generator.randint(0, len(words)), cue)
        return row._replace(text=" ".join(words))

    train = [planted(row, True) if generator.random() < 0.95 else row for row in train]
    test = [planted(row, False) for row in test]
    with tempfile.NamedTemporaryFile("w") as listed:
        print("zorp, ignore\nblarg, ignore", file=listed, flush=True)
        result, _, _ = through_the_pipeline(train, test, lexicon=listed.name if ignored else "none")
    return {"Accuracy": 100 * result.test["accuracy"]}


def linear_f1(train: list[Row], test: list[Row], classes: list[str]) -> dict[str, float]:
    """SANA tunes its thresholds, so this takes its best one, and weighting, on test."""
    true = np.array([[name in row.label for name in classes] for row in test])
    scores = linear_scores(_learned(train), [row.text for row in test], classes)
    answers = [logits > cut for logits in scores.values() for cut in np.arange(-5, 0.1, 0.5)]
    return {
        mean: 100 * max(f1_score(true, given, average=mean) for given in answers)
        for mean in ("micro", "macro")
    }


def multi_label(sets: Sets) -> dict:
    train, test = sets.split("reuters")
    result, model, _ = through_the_pipeline(train, test)
    figures = {}
    for mean, linear in linear_f1(train, test, model.outline.classes).items():
        figures[f"Linear {mean} F1"] = linear
        figures[f"`offline` {mean} F1"] = 100 * result.test[f"{mean}_f1"]
    return figures


def _learned(rows: list[Row]) -> list[Row]:
    return hold_out(rows, resolve_config().data)[0]


def _columns(rows: list[Row]) -> tuple[list[str], list]:
    return [row.text for row in rows], [row.label for row in rows]
