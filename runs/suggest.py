"""Suggestions for a run's latest version, and their sheet. TensorFlow waits for the checks."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from sana.analysis.evaluation.model_rows import read_rows, require_classifier, require_count
from sana.analysis.suggestions.sheet import require_nothing_lost, sheet_path, write_sheet
from sana.core import events
from sana.core.errors import SanaError
from sana.core.errors import count as counted
from sana.core.run_folder import TRAINABLE_FILE, RunFolder
from sana.corpus.labels import UNLABELLED
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.reader import Row, Source
from sana.corpus.splits import text_key
from sana.serving.model_info import read_info

if TYPE_CHECKING:
    from sana.runs.version_data import VersionData


def suggest_for_run(
    run: RunFolder, data: Source, count: int, output: str | Path | None, read: ReadOptions
) -> dict[str, Any]:
    require_count(count)
    if (run.path / "saved_model.pb").is_file():
        raise SanaError(f"{run.path} is a SavedModel, which lacks its run's records; give the run.")
    version = run.latest()
    info, folder = read_info(run.model(version)), run.record_folder(version)
    require_classifier(info, run.path, "suggest")
    if not (folder / TRAINABLE_FILE).is_file():
        raise SanaError(f"{folder / TRAINABLE_FILE} is missing; restore it, or train again.")
    path = None if output is None else sheet_path(output, data)
    multi_label = bool(info.get("multi_label", info["thresholds"]))
    rows = read_rows(data, read, info["classes"], multi_label)

    from sana.analysis.suggestions.advice import suggestions
    from sana.models.classifier.text_classifier import TextClassifier
    from sana.models.model_file import read_model
    from sana.runs.version_data import VersionData

    known = VersionData.read(folder)
    if path:
        sheet = _with_learned_labels(rows, known)
        require_nothing_lost(path, sheet)
    model = cast(TextClassifier, read_model(folder / TRAINABLE_FILE))
    states = run.states if os.access(run.path, os.W_OK) else None
    texts, labels = [row.text for row in rows], [row.label for row in rows]
    found = suggestions(model, known, texts, labels, count, states)
    if path:
        write_sheet(path, sheet, found, multi_label)
        events.note(f"Wrote {counted(len(sheet), 'row')} to {path}.")
    return found


def _with_learned_labels(rows: list[Row], known: "VersionData") -> list[Row]:
    """A pool with no labels gets those that the run stores, so that training on it loses none."""
    if all(row.label == UNLABELLED for row in rows):
        learned = {key: a for a in known.judged if (key := text_key(a.text)) in known.trained_keys}
        keys = [text_key(row.text) for row in rows]
        rows = [
            row._replace(label=learned[key].true) if key in learned else row
            for key, row in zip(keys, rows, strict=True)
        ]
        rows += [
            Row(0, learned[key].text, learned[key].true) for key in sorted(learned.keys() - keys)
        ]
        if learned:
            events.note(
                f"The sheet also gets the {counted(len(learned), 'label')} that the run stores."
            )
    labelled = {text_key(row.text) for row in rows if row.label != UNLABELLED}
    if missing := len(known.trained_keys - labelled):
        events.warn(
            f"The run learned {counted(missing, 'label')} that the sheet lacks. To keep them, add "
            "those rows to the sheet before you train on it."
        )
    return rows
