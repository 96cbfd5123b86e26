"""Compares the checkpoints that `fast` could distil its table from, on training rows alone.

Usage: python benchmarks/static_tables.py DATA_FOLDER [CHECKPOINT ...]
"""

import sys
from pathlib import Path

import numpy as np
from peers.samples import Samples
from sklearn.metrics import f1_score

import sana

CHECKPOINTS = ["sentence-transformers/all-MiniLM-L6-v2", "intfloat/e5-small-v2"]
SETS = ["agnews", "dbpedia", "phrasebank", "offensive", "banking77", "sst2", "20ng-all", "imdb"]
LABELS, SEEDS = 200, 2


def scores(samples: Samples, name: str, checkpoint: str, seed: int) -> list[float]:
    """Returns macro F1 with a list and no labels, and then with labels and no list."""
    texts, labels, _, _ = samples.pool(name)
    part, rest = slice(seed * LABELS, (seed + 1) * LABELS), slice(SEEDS * LABELS, None)
    settings = {"model.pretrained": checkpoint, "data.folds": 1}
    given = {"preset": "fast", "settings": settings, "random_state": seed}
    listed = sana.Classifier(samples.word_list(name) or None, classes=sorted(set(labels)), **given)
    fitted = (
        listed.fit(texts, [None] * len(texts)),
        sana.Classifier(**given).fit(texts[part], labels[part]),
    )
    return [100 * f1_score(labels[rest], c.predict(texts[rest]), average="macro") for c in fitted]


def main() -> None:
    samples = Samples(Path(sys.argv[1]))
    print(f"| Macro F1 | Data | No labels | {LABELS} labels |\n|---|---|---|---|")
    for checkpoint in sys.argv[2:] or CHECKPOINTS:
        for name in SETS:
            none, some = np.mean([scores(samples, name, checkpoint, s) for s in range(SEEDS)], 0)
            print(f"| {checkpoint} | {name} | {none:.1f} | {some:.1f} |", flush=True)


if __name__ == "__main__":
    main()
