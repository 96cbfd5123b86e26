"""Finds the two models that `sana diff` compares. TensorFlow waits for the checks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from sana.analysis.evaluation.model_rows import read_rows, require_classifier
from sana.core.errors import BadInputError, SanaError, quote
from sana.core.run_folder import TRAINED_KEYS_FILE, RunFolder, model_folder
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.reader import Source
from sana.serving.model_info import read_info


def diff_runs(
    run: Path, other: Path | None, versions: Sequence[int] | None, data: Source, read: ReadOptions
) -> dict[str, Any]:
    if versions is not None and len(versions) != 2:
        raise BadInputError(f"versions is {quote(versions)}; give two numbers, the older first.")
    numbers = versions or ((None, None) if other else _last_two(run))
    places = run, other or run
    folders = [model_folder(place, n) for place, n in zip(places, numbers, strict=True)]
    infos = [read_info(folder) for folder in folders]
    for place, info in zip(places, infos, strict=True):
        require_classifier(info, place, "diff")
    classes = list(dict.fromkeys(name for info in infos for name in info["classes"]))
    rows = read_rows(data, read, classes, any(info["thresholds"] for info in infos))

    from sana.analysis.evaluation.diff import difference
    from sana.serving.runtime.predictor import Predictor, load_predictor

    old, new = (cast(Predictor, load_predictor(folder)) for folder in folders)
    learned = {key for pair in zip(places, folders, strict=True) for key in _learned_keys(*pair)}
    return {"models": list(map(str, folders))} | difference(old, new, rows, learned)


def _last_two(run: Path) -> list[int]:
    model_folder(run)
    if len(versions := RunFolder(run).versions()) < 2:
        raise SanaError(f"{run} has only one version; train into it again, or name a second run.")
    return versions[-2:]


def _learned_keys(place: Path, model: Path) -> list[int]:
    """A SavedModel that was copied out of its run does not say what it trained on."""
    path = RunFolder(place).records / model.name / TRAINED_KEYS_FILE
    return np.load(path).tolist() if path.is_file() else []
