"""Accuracy on SST-2 of the tuned GRU and optimizer, beside Keras's own, over a few seeds.

Usage: python benchmarks/seed_noise.py DATA_FOLDER
"""

import sys
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import keras
import numpy as np

from sana.analysis.evaluation.answers import right_answers
from sana.core.settings import resolve_config
from sana.corpus.dataset import Dataset
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.row import Row
from sana.serving.runtime.live_predictor import LivePredictor
from sana.training.path import annotate, fit

SETTINGS = {"model.encoder": "gru", "training.epochs": 4, "ngrams.enabled": False}


def accuracy(train: list[Row], test: list[Row], seed: int, stock: bool) -> float:
    config = resolve_config(overrides=SETTINGS, seed=seed)
    with ExitStack() as patches:
        if stock:  # The path meant for GPUs runs Keras's layers.
            patches.enter_context(mock.patch("sana.training.devices.has_gpu", return_value=True))
            patches.enter_context(
                mock.patch(
                    "sana.training.loop.LazyAdam", lambda rate, _: keras.optimizers.Adam(rate)
                )
            )
        model = fit(annotate(Dataset.of(train), "vader", config), config).model
    return right_answers(LivePredictor(model), test).mean()


def main(data: str) -> None:
    train, test = (list(Reader(Path(data, f"sst2/{name}.jsonl.gz"))) for name in ("train", "test"))
    for name, stock in (("Tuned", False), ("Keras's GRU and Adam", True)):
        scores = [accuracy(train, test, seed, stock) for seed in range(3)]
        print(
            f"{name}: {', '.join(f'{score:.1%}' for score in scores)}; mean {np.mean(scores):.1%}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
