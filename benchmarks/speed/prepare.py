"""Encodes a data set once for all contestants, and exports a model of the preset's shape."""

import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np

from sana.analysis.experiment import Experiment
from sana.core.settings import resolve_config
from sana.corpus.lexicons.sources import load_word_list
from sana.corpus.reading.reader import Reader
from sana.models.model_file import write_model
from sana.models.training import loop_rows
from sana.serving.export.saved_model import export_model
from sana.training.classification.ngram_fitting import NgramFitter, Steering


def prepare(data: Path, preset: str, timed_rows: int, folder: Path) -> None:
    """The vocabulary and n-grams are the whole set's, though only a sample of its rows is timed."""
    config = resolve_config(preset, overrides={"words.min_count": 1})
    rows = list(Reader(data / "train.jsonl.gz"))
    random.Random(0).shuffle(rows)
    start = Experiment.of(rows, load_word_list("vader", print), config)
    model, annotation = start.model, start.train.per_word["annotation"]
    if config.ngrams.enabled:
        path = NgramFitter(model, start.train, config).fit(Steering(annotation))
        model = replace(model, ngrams=path)
    timed = loop_rows(model, start.train.take(np.arange(timed_rows)))
    attended = np.concatenate([np.arange(length) for length in timed.lengths]) < timed.limit
    np.savez(
        folder / "rows.npz",
        lengths=timed.lengths.clip(0, timed.limit),
        word_ids=timed.tables["word_ids"][timed.per_word["word_ids"][attended]],
        annotation=timed.per_word["salience"][attended],
        labels=timed.per_row["label"],
    )
    texts = [row.text for row in rows]
    facts = {"words": model.words, "classes": model.classes, "texts": texts[:timed_rows]}
    facts["review"] = sorted(texts, key=len)[len(texts) // 2]
    facts["settings"] = config.flat() | {"model.attended_words": config.attended_words}
    (folder / "problem.json").write_text(json.dumps(facts))
    write_model(model, folder / "model.npz")
    export_model(model, folder / "model")
