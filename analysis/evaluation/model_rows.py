"""Reads the rows that `suggest` and `diff` take: for a trained classifier, labelled or not."""

from dataclasses import replace
from typing import Any

from sana.core import events
from sana.core.errors import BadInputError, SanaError, quote, quote_all
from sana.corpus import checks
from sana.corpus.dataset import read_once
from sana.corpus.labels import label_key
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.reader import Reader, Row, Source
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


def read_rows(data: Source, read: ReadOptions, classes: list[str], multi_label: bool) -> list[Row]:
    """Returns the usable rows. It warns of labels that are not among `classes`."""
    options = replace(read, multi_label=True) if multi_label else read
    with read_once(Reader(data, options, keep_unlabelled=True)) as (rows, found):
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
