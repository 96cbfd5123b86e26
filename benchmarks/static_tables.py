"""Compares the checkpoints that `fast` could distil its table from, on training rows alone.

Usage: python benchmarks/static_tables.py DATA_FOLDER
"""

import sys
from pathlib import Path

from peers.samples import Samples
from sklearn.metrics import f1_score

import sana

CHECKPOINTS = ["sentence-transformers/all-MiniLM-L6-v2", "intfloat/e5-small-v2"]
SETS, LABELS, SEEDS = ["agnews", "dbpedia", "phrasebank", "sst2"], 200, 2


def main() -> None:
    samples = Samples(Path(sys.argv[1]))
    for checkpoint in CHECKPOINTS:
        settings = {"model.pretrained": checkpoint, "data.folds": 1}
        for name in SETS:
            (texts, labels, _, _), scores = samples.pool(name), []
            for seed in range(SEEDS):
                part, rest = slice(seed * LABELS, (seed + 1) * LABELS), slice(SEEDS * LABELS, None)
                classifier = sana.Classifier(preset="fast", settings=settings, random_state=seed)
                answers = classifier.fit(texts[part], labels[part]).predict(texts[rest])
                scores.append(100 * f1_score(labels[rest], answers, average="macro"))
            print(f"{checkpoint}, {name}: macro F1 {sum(scores) / SEEDS:.1f}", flush=True)


if __name__ == "__main__":
    main()
