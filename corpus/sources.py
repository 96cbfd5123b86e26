"""Reads a training's sources, once each, into a folder for each split."""

from dataclasses import replace
from pathlib import Path

from sana.core.files import digest
from sana.corpus import checks
from sana.corpus.dataset import Dataset, save_rows
from sana.corpus.reading.options import ReadOptions, for_test_rows
from sana.corpus.reading.reader import Reader, Source
from sana.corpus.survey import Survey


def save_training(
    data: Source,
    validation: Source | None,
    unlabelled: Source | None,
    options: ReadOptions,
    pairs: bool,
    folder: Path,
) -> tuple[Survey, Survey | None]:
    """Saves the split `train`, and `eval` and `unlabelled` for those sources."""
    reader = Reader(data, options, pairs=pairs, keep_unlabelled=True)
    found, held = save_rows(reader, folder / "train"), None
    checks.require_rows(found)
    if unlabelled is not None:
        reader = Reader(unlabelled, options, labelled=False, keep_unlabelled=True)
        more = save_rows(reader, folder / "unlabelled")
        checks.require_rows(more)
        found = replace(
            found,
            unlabelled=found.unlabelled + more.unlabelled,
            notices=[*found.notices, *checks.reading_warnings(more)],
            digest=digest(found.digest, more.digest),
        )
    if validation is not None:
        options = for_test_rows(options, found.multi_label)
        reader = Reader(validation, options, split="validation", pairs=pairs)
        held = save_rows(reader, folder / "eval", found.labels)
        checks.require_rows(held)
    return found, held


def save_test(test: Source, options: ReadOptions, pairs: bool, folder: Path) -> Survey:
    """Saves the split `test`."""
    found = save_rows(Reader(test, options, split="test", pairs=pairs), folder / "test")
    checks.require_rows(found)
    return found


def saved_splits(folder: Path) -> dict[str, Dataset]:
    """Opens the splits saved in `folder`. Unlabelled rows are part of `train`."""
    splits = {part.name: Dataset.saved_in(part) for part in sorted(folder.iterdir())[::-1]}
    if "unlabelled" in splits:
        splits["train"] += splits.pop("unlabelled")
    return splits
