"""Measurements on the data, and on seed 0's trained models."""

from collections import Counter
from dataclasses import replace

import numpy as np
from bench import COMPARED, Bench

from sana.analysis.evaluation.answers import right_answers
from sana.corpus.dataset import chunks
from sana.corpus.reading.row import Row
from sana.corpus.synonyms import wordnet_synonyms
from sana.corpus.words import folded_words
from sana.serving.runtime.live_predictor import LivePredictor
from sana.studies.attack import find_transfers, threat_config
from sana.studies.explaining.attention_tests import permutation_tvds, shapley_divergences
from sana.studies.explaining.case import cases_of
from sana.studies.trials import NO_LIST, hold_out, sample

TRANSFERS = {"sst2": 500, "imdb": 100, "20ng": 100}
TVD_EDGES = np.array([0, 0.01, 0.05, 0.1, 0.2, 0.4, 1])
_THREAT_ROWS, _THREAT_EPOCHS, _THREAT_RATE = 8000, 6, 0.003
_PERMUTED_TEXTS, _SHAPLEY_TEXTS = 1000, 20


def annotation_space(bench: Bench, name: str) -> dict:
    config = bench.trials(name).config
    rows = hold_out(bench.rows(name, "train"), config.data)[0]
    texts = (words for part in chunks(rows) for words in folded_words([row.text for row in part]))
    counts = Counter(word for words in texts for word in words)
    return {"words": counts.total(), "distinct": len(counts)}


def attack(bench: Bench, name: str) -> dict:
    def search() -> dict:
        settings = {"training__epochs": _THREAT_EPOCHS, "training__learning_rate": _THREAT_RATE}
        trials = bench.trials(name, 0, "-threat", **settings)
        rows, config = sample(trials.rows, _THREAT_ROWS), threat_config(trials.config)
        threat, facts = replace(trials, rows=rows, config=config).train(NO_LIST, rounds=0)
        test = bench.test_rows(name, 2000)
        np.random.default_rng(0).shuffle(test)
        found = find_transfers(threat, test, wordnet_synonyms(), TRANSFERS[name])
        return found._asdict() | {"threat_validation_accuracy": facts["validation_accuracy"][0]}

    # The texts stay in the work folder, since the data may not be passed on.
    found = bench.work.result(f"{name}-attack", search)
    pairs = found.pop("pairs")
    sides = [[Row(0, pair[side], pair[2]) for pair in pairs] for side in (0, 1)]
    return found | _before_and_after(bench, name, *sides)


def human_edits(bench: Bench) -> dict:
    """Each original is followed by its edit, which has the other label."""
    rows = bench.rows("imdb-cad", "test")
    return _before_and_after(bench, "imdb", rows[::2], rows[1::2])


def permutations(bench: Bench, name: str, arm: str) -> list[dict]:
    """Parts the texts by length, at the quartiles of their number of words."""
    texts = sorted((row.text for row in bench.test_rows(name, _PERMUTED_TEXTS)), key=len)
    found = permutation_tvds(bench.train(bench.trials(name), arm).model, texts)
    return [
        {
            "words": [int(part[0, 0]), int(part[-1, 0])],
            "mean": float(part[:, 1].mean()),
            "histogram": np.histogram(part[:, 1], TVD_EDGES)[0].tolist(),
        }
        for part in np.array_split(found[np.argsort(found[:, 0], kind="stable")], 4)
    ]


def shapley(bench: Bench, arm: str) -> dict:
    predictor = LivePredictor(bench.train(bench.trials("imdb"), arm).model)
    texts = [row.text for row in bench.test_rows("imdb", _SHAPLEY_TEXTS)]
    return shapley_divergences(cases_of(predictor, texts)) | {"texts": len(texts)}


def _before_and_after(bench: Bench, name: str, originals: list[Row], edits: list[Row]) -> dict:
    trials, figures = bench.trials(name), {}
    for arm in COMPARED:
        predictor = LivePredictor(bench.train(trials, arm).model)
        figures[arm] = [float(right_answers(predictor, rows).mean()) for rows in (originals, edits)]
    return {"pairs": len(edits), "accuracy": figures}
