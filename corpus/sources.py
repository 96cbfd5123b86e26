"""Reads a training's sources, once each, into a folder for each split."""

from dataclasses import replace
from pathlib import Path

from sana.core.files import digest
from sana.corpus import checks
from sana.corpus.dataset import Dataset, save_rows
from sana.corpus.reading.options import ReadOptions, for_test_rows
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.source_names import Source
from sana.corpus.renaming import UNCHANGED, Renaming
from sana.corpus.survey import Survey


def save_training(
    data: Source,
    validation: Source | None,
    unlabelled: Source | None,
    options: ReadOptions,
    pairs: bool,
    folder: Path,
    renaming: Renaming = UNCHANGED,
) -> tuple[Survey, Survey | None]:
    """Saves the split `train`, and `eval` and `unlabelled` for those sources."""
    is_shared = unlabelled is not None
    reader = Reader(data, options, pairs=pairs, keep_unlabelled=True, shares_flags=is_shared)
    found, held = save_rows(reader, folder / "train", renaming=renaming), None
    checks.require_rows(found)
    if unlabelled is not None:
        absent, like_data = reader.absent, for_test_rows(options, found.multi_label)
        reader = Reader(
            unlabelled, like_data, labelled=False, keep_unlabelled=True, shares_flags=True
        )
        more = save_rows(reader, folder / "unlabelled", renaming=renaming)
        checks.require_rows(more)
        for column in filter(reader.absent.__contains__, absent):
            raise absent[column]
        if found.rows and not found.multi_label:
            more.votes.require_one_each()
        found = replace(
            found,
            unlabelled=found.unlabelled + more.unlabelled,
            notices=[*found.notices, *checks.reading_warnings(more)],
            multi_label=found.multi_label or more.multi_label,
            votes=found.votes + more.votes,
            former_names=found.former_names | more.former_names,
            digest=digest(found.digest, more.digest),
        )
    if validation is not None:
        options = for_test_rows(options, found.multi_label)
        reader = Reader(validation, options, split="validation", pairs=pairs)
        held = save_rows(reader, folder / "eval", found.labels, renaming)
        checks.require_rows(held)
    return found, held


def save_test(
    test: Source, options: ReadOptions, pairs: bool, folder: Path, renaming: Renaming = UNCHANGED
) -> Survey:
    """Saves the split `test`."""
    reader = Reader(test, options, split="test", pairs=pairs)
    found = save_rows(reader, folder / "test", renaming=renaming)
    checks.require_rows(found)
    return found


def saved_splits(folder: Path) -> dict[str, Dataset]:
    """Opens the splits saved in `folder`. Unlabelled rows are part of `train`."""
    splits = {part.name: Dataset.saved_in(part) for part in sorted(folder.iterdir())[::-1]}
    if "unlabelled" in splits:
        splits["train"] += splits.pop("unlabelled")
    return splits
