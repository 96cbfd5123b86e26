"""Reads the rows that `suggest` and `diff` take: for a trained classifier, labelled or not."""

import re
from pathlib import Path
from typing import Any

from sana.core import events
from sana.core.errors import BadInputError, SanaError, quote, quote_all
from sana.corpus import checks
from sana.corpus.dataset import read_once
from sana.corpus.labels import label_key
from sana.corpus.reading.options import ReadOptions, for_test_rows
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.row import Row
from sana.corpus.reading.source_names import Source, source_name
from sana.corpus.reading.table import SAMPLE_ROWS, Record, shown
from sana.corpus.renaming import UNCHANGED, Renaming
from sana.runs.reading import reading_for
from sana.serving.model_info import has_pairs


def require_classifier(info: dict[str, Any], place: object, command: str) -> None:
    if has_pairs(info):
        raise SanaError(
            f"{place} holds an encoder-decoder, and `sana {command}` works on classes; use "
            "`sana evaluate`, or read the run's report."
        )


def require_count(count: object) -> None:
    if isinstance(count, bool) or not hasattr(count, "__index__") or count.__index__() < 1:
        raise BadInputError(f"The count is {quote(count)}; give a whole number from 1.")


def model_reading(model: Path, data: Source, given: ReadOptions, multi_label: bool) -> ReadOptions:
    return reading_for(model, data, for_test_rows(given, multi_label), keep_unlabelled=True)


def model_reader(data: Source, options: ReadOptions, classes: list[str]) -> Reader:
    """Opens rows with or without labels."""
    sample = Reader(data, options, keep_unlabelled=True).sample()
    if options.label_column or not sample or _may_hold_labels(sample, classes):
        return Reader(data, options, keep_unlabelled=True)
    events.note(
        f"No column of {source_name(data)} holds the model's classes, so its texts are unlabelled. "
        "If it has labels, give --label-column."
    )
    return Reader(data, options, labelled=False, keep_unlabelled=True)


def _may_hold_labels(sample: list[Record], classes: list[str]) -> bool:
    """A pool's other columns, such as `source`, must not be taken for labels."""
    cells = {str(cell)[:500] for record in sample for cell in record.values.values()}
    columns = {name for record in sample for name in record.values}
    # Labels may come in lists, or as a column for each class.
    parts = {part for cell in cells for part in re.split(r"""[][|;,#'"]""", cell)}
    if {*map(label_key, cells | parts | columns)} & {*map(label_key, classes), "label", "labels"}:
        return True
    is_blank = (not any(shown(record.values.get(name)) for record in sample) for name in columns)
    return len(sample) == SAMPLE_ROWS and any(is_blank)  # They may start further down.


def read_rows(
    reader: Reader, classes: list[str], multi_label: bool, renaming: Renaming = UNCHANGED
) -> list[Row]:
    """Returns the usable rows. It warns of labels that are not among `classes`."""
    with read_once(reader, renaming) as (rows, found):
        checks.require_rows(found)
        if found.multi_label and not multi_label:
            raise checks.several_labels_error(found.source)
        for warning in checks.reading_warnings(found):
            events.warn(warning)
        known = set(map(label_key, classes))
        if unknown := [name for name in found.labels if label_key(name) not in known]:
            events.warn(
                f"{found.source} has labels that the model lacks ({quote_all(unknown)}); its "
                f"classes are {quote_all(classes)}. If that is a mistake, check --label-column."
            )
        return list(rows)
