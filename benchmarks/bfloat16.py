"""Compares a model's answers in bfloat16 with its float32 export's, on a file of one text a line.

    python benchmarks/bfloat16.py RUN/serving/1 texts.txt

A CPU without the instructions emulates them, so its times say nothing.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from sana.serving.model_info import read_info
from sana.serving.runtime.bfloat16_graph import load_in_bfloat16
from sana.serving.runtime.predictor import Predictor


def answers(name: str, load: Callable[[str], Any], folder: Path, texts: list[str]) -> tuple:
    """Returns the labels and the probabilities."""
    model = load(str(folder))
    predictor = Predictor(read_info(folder), lambda: model)
    predictor.predict(texts[:1])
    start = time.process_time()
    found = predictor.predict(texts)
    rate = len(texts) / (time.process_time() - start)
    gap = max(
        abs(sum(word.contribution for word in p.evidence) + p.bias[p.label] - p.logits[p.label])
        for p in found
    )
    print(f"{name}: {rate:.0f} texts a CPU second; evidence is within {gap:.1e} of the logit")
    probabilities = [list(p.probabilities.values()) for p in found]
    return np.array([p.label for p in found]), np.array(probabilities)


if __name__ == "__main__":
    folder, texts = Path(sys.argv[1]), Path(sys.argv[2]).read_text("utf-8").splitlines()
    labels, exact = answers("float32", tf.saved_model.load, folder, texts)
    others, narrow = answers("bfloat16", lambda path: load_in_bfloat16(Path(path)), folder, texts)
    print(f"{np.sum(labels == others)} of {len(texts)} labels agree")
    print(f"Probabilities differ by up to {np.abs(exact - narrow).max():.4f}")
