"""Encodes a data set once for all contestants, and exports a model of the preset's shape."""

import json
import random
from pathlib import Path

import numpy as np

from sana.core.settings import resolve_config
from sana.corpus.dataset import Dataset
from sana.corpus.reading.reader import Reader
from sana.models.model_file import write_model
from sana.serving.export.saved_model import export_model
from sana.training.checkpoints import Checkpoints
from sana.training.classification.calibration import usual_calibration
from sana.training.classification.ngram_fitting import NgramFitter
from sana.training.path import annotate, task_for
from sana.training.plan import Plan
from sana.training.rounds import untested
from sana.training.task import Start


def prepare(data: Path, preset: str, timed_rows: int, folder: Path) -> None:
    """The vocabulary and n-grams are the whole set's, though only a sample of its rows is timed."""
    config = resolve_config(preset, overrides={"model.encoder": "gru", "words.min_count": 1})
    rows = list(Reader(data / "train.jsonl.gz"))
    random.Random(0).shuffle(rows)
    annotated = annotate(Dataset.of(rows), "vader", config)
    task, plan = task_for(config), Plan.unjudged(len(rows))
    model = task.start(annotated.data, annotated.word_list, Start(), config)
    encoded = task.rows(model, annotated.data, plan.order)
    learner = task.learner(model, encoded, plan, config, Checkpoints(), None)
    verdicts = untested(learner)
    if config.ngrams.enabled:
        path = NgramFitter(model.outline, None, encoded, config).fit(verdicts[0].steering)
        model.complete(path, usual_calibration(model, config))
    timed = learner.inputs(verdicts)[0].train.take(np.arange(timed_rows))
    attended = timed.within_limit()
    np.savez(
        folder / "rows.npz",
        lengths=timed.lengths.clip(0, timed.limit),
        word_ids=timed.tables["word_ids"][timed.per_word["word_ids"][attended]],
        annotation=timed.per_word["annotation"][attended],
        labels=timed.per_row["label"],
    )
    texts = [row.text for row in rows]
    facts = {"words": model.encoder.blueprint.words, "classes": model.outline.classes}
    facts["texts"] = texts[:timed_rows]
    facts["review"] = sorted(texts, key=len)[len(texts) // 2]
    facts["settings"] = config.flat() | {"model.attended_words": config.attended_words}
    (folder / "problem.json").write_text(json.dumps(facts))
    write_model(model, folder / "model.npz")
    export_model(model, folder / "model")
