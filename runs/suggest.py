"""Suggestions for a run's latest version, and their sheet. TensorFlow waits for the checks."""

import os
from pathlib import Path
from typing import Any, cast

from sana.analysis.suggestions.sheet import (
    SheetRow,
    require_nothing_lost,
    sheet_path,
    sheet_rows,
    with_sample_extended,
    write_sheet,
)
from sana.core import events
from sana.core.errors import SanaError
from sana.core.errors import count as counted
from sana.core.run_folder import TRAINABLE_FILE, RunFolder
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.source_names import Source
from sana.runs.model_rows import (
    model_reader,
    model_reading,
    read_rows,
    require_classifier,
    require_count,
)
from sana.runs.reading import trained_reading
from sana.runs.recipe import stored_word_list
from sana.runs.renames import renaming_since
from sana.serving.model_info import read_info


def version_to_ask(run: RunFolder) -> int:
    if (run.path / "saved_model.pb").is_file():
        raise SanaError(f"{run.path} is a SavedModel, which lacks its run's records; give the run.")
    return run.latest()


def suggest_for_run(
    run: RunFolder,
    data: Source,
    count: int,
    output: str | Path | None,
    read: ReadOptions,
    version: int | None = None,
) -> dict[str, Any]:
    require_count(count)
    version = version or version_to_ask(run)
    info, folder = read_info(run.model(version)), run.record_folder(version)
    require_classifier(info, run.path, "suggest")
    if not (folder / TRAINABLE_FILE).is_file():
        raise SanaError(f"{folder / TRAINABLE_FILE} is missing; restore it, or train again.")
    path = None if output is None else sheet_path(output, data)
    multi_label = bool(info.get("multi_label", info["thresholds"]))
    classes, options = info["classes"], model_reading(run.model(version), data, read, multi_label)
    renaming = renaming_since(run, 0, version, classes)
    reader = model_reader(data, options, [*classes, *renaming.table])
    given = [SheetRow(row) for row in read_rows(reader, classes, multi_label, renaming)]
    if path:
        given = [e._replace(row=g.row) for e, g in zip(sheet_rows(reader), given, strict=True)]

    from sana.analysis.suggestions.advice import suggestions
    from sana.models.classifier.text_classifier import TextClassifier
    from sana.models.model_file import read_model
    from sana.runs.label_history import report_changes, with_learned_labels
    from sana.runs.version_data import VersionData

    sheet = with_learned_labels(given, run, version, classes, multi_label)
    if path:
        require_nothing_lost(path, sheet, renaming)
    model = cast(TextClassifier, read_model(folder / TRAINABLE_FILE))
    rows = [entry.row for entry in sheet[: len(given)]]
    found = suggestions(
        model,
        VersionData.read(folder),
        [row.text for row in rows],
        [row.label for row in rows],
        count,
        states=run.states if os.access(run.path, os.W_OK) else None,
        word_list=stored_word_list(run, version),
    )
    if path:
        # The next training may get the same flags, and they must not find an outdated column.
        label_columns = (trained_reading(run, version).label_column or "").split(",")
        write_sheet(
            path,
            with_sample_extended(sheet, found["label_next"]),
            found,
            multi_label,
            reserved=label_columns,
        )
        events.note(f"Wrote {counted(len(sheet), 'row')} to {path}.")
        report_changes(given, sheet, run, version)
    return found
