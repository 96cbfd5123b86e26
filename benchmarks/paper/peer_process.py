"""Runs peer_explainers.py in the peers' environment, and answers its questions to our model."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from sana.studies.explaining.case import Case
from sana.studies.explaining.explainers import Explainer


@contextmanager
def peer_explainer(python: Path, method: str, *options: int) -> Iterator[Explainer]:
    command = [python, Path(__file__).with_name("peer_explainers.py"), method, *map(str, options)]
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
