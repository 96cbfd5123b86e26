"""Finds the two models that `sana diff` compares. TensorFlow waits for the checks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from sana.core import events
from sana.core.errors import BadInputError, SanaError, quote
from sana.core.run_folder import TRAINED_KEYS_FILE, RunFolder, model_folder
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.row import Row
from sana.corpus.reading.source_names import Source
from sana.runs.model_rows import model_reader, model_reading, read_rows, require_classifier
from sana.runs.reading import run_of
from sana.runs.renames import shared_names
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
    names = shared_names(*folders)
    classes = names.labels.names([*names.old.names(infos[0]["classes"]), *infos[1]["classes"]])
    multi_label = any(info["thresholds"] for info in infos)

    def rows_as(options: ReadOptions) -> list[Row]:
        reader = model_reader(data, options, [*classes, *names.labels.table])
        return read_rows(reader, classes, multi_label, names.labels)

    with events.without("note"):
        old_reading = model_reading(folders[0], data, read, multi_label)
    reading = model_reading(folders[1], data, read, multi_label)
    if not run_of(folders[1]):  # A copied SavedModel does not say how it reads.
        reading = old_reading
    rows = old_rows = rows_as(reading)
    if run_of(folders[0]) and old_reading.text_column != reading.text_column:
        old_rows = rows_as(old_reading)
        if [row.line for row in old_rows] != [row.line for row in rows]:
            raise SanaError(
                "The two models read different columns, which leaves them different rows; give "
                "--text-column, to compare them on the same."
            )

    from sana.analysis.evaluation.diff import difference
    from sana.serving.runtime.predictor import Predictor, load_predictor

    old, new = (cast(Predictor, load_predictor(folder)) for folder in folders)
    learned = {key for folder in folders for key in _learned_keys(folder)}
    found = difference(old, new, old_rows, rows, learned, (names.old, names.new))
    return {"models": list(map(str, folders))} | found


def _last_two(run: Path) -> list[int]:
    model_folder(run)
    if len(versions := RunFolder(run).versions()) < 2:
        raise SanaError(f"{run} has only one version; train into it again, or name a second run.")
    return versions[-2:]


def _learned_keys(model: Path) -> list[int]:
    """A SavedModel that was copied out of its run does not say what it trained on."""
    run = run_of(model)
    path = run.records / model.name / TRAINED_KEYS_FILE if run else None
    return np.load(path).tolist() if path and path.is_file() else []
