"""Reads a training's sources, once each, into a folder for each split."""

from pathlib import Path

from sana.corpus import checks
from sana.corpus.dataset import save_rows
from sana.corpus.reading.options import ReadOptions, for_test_rows
from sana.corpus.reading.reader import Reader, Source
from sana.corpus.survey import Survey


def save_training(
    data: Source, validation: Source | None, options: ReadOptions, pairs: bool, folder: Path
) -> tuple[Survey, Survey | None]:
    """Saves the splits `train` and, for a validation source, `eval`. Refuses what cannot train."""
    found, held = save_rows(Reader(data, options, pairs=pairs), folder / "train"), None
    checks.require_classes(found)
    if validation is not None:
        options = for_test_rows(options, found.multi_label)
        reader = Reader(validation, options, split="validation", pairs=pairs)
        held = save_rows(reader, folder / "eval", found.labels)
        checks.require_known_labels(found, held)
    return found, held


def save_test(test: Source, options: ReadOptions, pairs: bool, folder: Path) -> Survey:
    """Saves the split `test`."""
    found = save_rows(Reader(test, options, split="test", pairs=pairs), folder / "test")
    checks.require_rows(found)
    return found
