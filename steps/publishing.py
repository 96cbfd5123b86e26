"""Gathers what a version keeps, and hands it to the publishing checks."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sana.analysis.evaluation.answers import Answer
from sana.analysis.reports.verdict import VERDICT_FILE
from sana.core.run_folder import RunFolder, trainable_files
from sana.corpus.dataset import Dataset
from sana.runs.collapse import find_collapse, for_sample
from sana.runs.recipe import RECIPE_FILE, Recipe
from sana.runs.release import Candidate, count_labels, release
from sana.runs.version_data import VersionData
from sana.serving.runtime.predictor import load_predictor
from sana.steps.fitting import EXPORT, GPU_EXPORT
from sana.training.fitted import History


@dataclass(frozen=True, kw_only=True)
class Trained:
    """The outputs of the earlier steps."""

    data: Dataset
    recipe: Recipe
    model: Path
    rounds: dict[str, Any]
    judged: list[Answer]
    validation: dict[str, Any]
    report: Path
    files: Mapping[str, Path] = field(default_factory=dict)  # More to keep beside the record.


def publish_model(run: RunFolder, trained: Trained, force: bool) -> dict[str, Any]:
    """Returns `version`, `is_new`, `audit`, `validation` and `verdict`."""
    model, verdict = trained.model, trained.report / VERDICT_FILE
    history = History.read(model)
    validation = for_sample(trained.validation, history.plan)
    found = {
        "validation": validation,
        # An encoder-decoder's report has none.
        "verdict": json.loads(verdict.read_bytes()) if verdict.exists() else None,
    }
    labelled = Dataset() if trained.rounds["config"]["task"] == "seq2seq" else trained.data
    trained_keys = set(history.trained_keys.tolist())
    predictor = load_predictor(model / EXPORT, lazily=True)
    collapse = find_collapse(predictor, labelled, trained.judged, validation)
    with tempfile.TemporaryDirectory() as scratch:
        candidate = Candidate(
            export=model / EXPORT,
            gpu_export=model / GPU_EXPORT if (model / GPU_EXPORT).exists() else None,
            report=trained.report,
            record=trained.rounds
            | found
            | {"labels": count_labels(labelled), "collapse": collapse},
            data=VersionData(trained.judged, trained_keys),
            rows=labelled,
            files={
                **trainable_files(model),
                RECIPE_FILE: trained.recipe.write(Path(scratch)),
                **trained.files,
            },
        )
        return release(run, candidate, force) | found
