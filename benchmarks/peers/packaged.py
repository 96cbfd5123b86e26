"""Times an installed wheel, in its own environment. It takes a name, and texts as JSON."""

import importlib
import json
import statistics
import sys

import numpy as np
from clock import predicted, timed

FIRST_PASSES = 3


def first_pass(name: str, texts: list[str]) -> tuple[np.ndarray, float]:
    """A newly loaded model has met none of the words."""
    model = importlib.import_module(name).load()
    model.probabilities(["é"])
    return timed(lambda: model.probabilities(texts))


if __name__ == "__main__":
    name, texts = sys.argv[1], json.load(sys.stdin)
    passes = [first_pass(name, texts) for _ in range(FIRST_PASSES)]
    model = importlib.import_module(name).load()
    names = np.array(model.classes)
    found = predicted(lambda batch: names[model.probabilities(batch).argmax(1)], texts)
    found["first_rate"] = len(texts) / statistics.median(seconds for _, seconds in passes)
    json.dump(found | {"probabilities": passes[0][0].tolist()}, sys.stdout)
