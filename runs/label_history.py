"""Brings the labels of some rows up to date with those that a run's versions were given."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sana.analysis.suggestions.sheet import SheetRow
from sana.core import events
from sana.core.errors import count, quote_all
from sana.core.run_folder import RunFolder
from sana.corpus.labels import UNLABELLED, Label, label_key, names_in
from sana.corpus.reading.row import Row
from sana.corpus.renaming import Renaming
from sana.corpus.splits import text_key
from sana.runs.release import count_labels
from sana.runs.renames import renaming_since
from sana.runs.version_data import VersionData, keys_by_label, labelled_rows

Meaning = frozenset[str] | None  # A label in any spelling. None is a blank.


class _Change(NamedTuple):
    """What a version says of a text, where the version before it said something else."""

    version: int
    labels: dict[Meaning, Label]  # Several, if copies of the text disagree.

    @property
    def label(self) -> Label:
        return min(self.labels.values())


def with_learned_labels(
    rows: Sequence[SheetRow], run: RunFolder, version: int, classes: list[str], multi_label: bool
) -> list[SheetRow]:
    """Returns `rows` with their newest labels, and then the run's labelled rows that they lack."""
    # A rollback says which model to serve, and nothing about labels.
    earlier = [n for n in run.recorded_versions() if n <= version]
    trained = [n for n in earlier if "restored_from" not in run.record(n)]
    renamings = {n: renaming_since(run, n, version, classes) for n in [*trained, version]}
    history = _history(run, {n: renamings[n] for n in trained}, classes, multi_label)
    keys, given = [text_key(entry.row.text) for entry in rows], defaultdict[int, set[Meaning]](set)
    for key, entry in zip(keys, rows, strict=True):
        given[key].add(_meaning(entry.row.label))
    followed = _versions_followed(given, history)
    merged = []
    for key, entry in zip(keys, rows, strict=True):
        is_blank_copy = entry.row.label == UNLABELLED and len(given[key]) > 1
        is_known = key in history and not is_blank_copy
        merged.append(_reconciled(entry, history[key], followed) if is_known else entry)
    present = set(keys)
    for number in dict.fromkeys([*trained[-1:], version]):
        rows_then = map(renamings[number].row, labelled_rows(run, number))
        stored = [(text_key(row.text), row) for row in rows_then]
        added = [row for key, row in stored if key in history and key not in present]
        merged += [SheetRow(row, reason=f"This row is from version {number}.") for row in added]
        present.update(key for key, _ in stored)
    return _with_picks(merged, run, trained)


def _with_picks(rows: list[SheetRow], run: RunFolder, versions: list[int]) -> list[SheetRow]:
    """Restores how each label's text was picked, where the data does not say it or is older."""
    drawn, suggested = set[int](), set[int]()
    for row in (row for version in versions for row in labelled_rows(run, version)):
        if row.drawn or row.suggested:
            (drawn if row.drawn else suggested).add(text_key(row.text))

    def marked(row: Row) -> Row:
        key = text_key(row.text)
        is_drawn = row.drawn or key in drawn
        is_suggested = row.suggested or key in suggested
        return row._replace(drawn=is_drawn, suggested=is_suggested and not is_drawn)

    return [entry._replace(row=marked(entry.row)) for entry in rows] if drawn or suggested else rows


def report_changes(
    given: Sequence[SheetRow], sheet: Sequence[SheetRow], run: RunFolder, version: int
) -> None:
    """Counts what the sheet takes from the run, and what the run cannot give it."""
    changed = sum(old.row.label != new.row.label for old, new in zip(given, sheet, strict=False))
    if taken := changed + len(sheet) - len(given):
        events.note(f"The sheet takes {count(taken, 'label')} from the run.")
    if disputed := sum(entry.other_label is not None for entry in sheet):
        events.warn(
            f"The data and the run's versions disagree on {count(disputed, 'label')}. The sheet "
            "shows both, in `label` and `other_label`; only `label` is trained on."
        )
    data = VersionData.read(run.record_folder(version))
    shown = {text_key(entry.row.text) for entry in sheet if entry.other_label is not None}
    labelled = {text_key(entry.row.text) for entry in sheet if entry.row.label != UNLABELLED}
    if missing := len(data.trained_keys - labelled - shown):
        events.warn(
            f"The run learned {count(missing, 'label')} that it does not store and the sheet "
            "lacks. To keep them, add those rows to the sheet before you train on it."
        )
    elif not data.labels and count_labels(e.row for e in sheet) != run.record(version)["labels"]:
        stored = {text_key(row.text) for row in labelled_rows(run, version)}
        if unchecked := len(data.trained_keys - stored):
            events.warn(
                f"Version {version} was trained on other labels than these, and does not store "
                f"{unchecked:,} of its own. To keep its corrections, give the file that it learned."
            )


def _history(
    run: RunFolder, versions: dict[int, Renaming], classes: list[str], multi_label: bool
) -> dict[int, list[_Change]]:
    """Returns each text's changes, oldest first. Versions with another task are left out."""
    history, known = dict[int, list[_Change]](), set(map(label_key, classes))
    for version, renaming in versions.items():
        stored = VersionData.read(run.record_folder(version)).labels
        groups = defaultdict[Label, set[int]](set)
        for label, keys in (stored or keys_by_label(labelled_rows(run, version))).items():
            groups[renaming.label(label)] |= keys
        of_this_kind = [label for label in groups if isinstance(label, tuple) == multi_label]
        if not any(known & (_meaning(label) or set()) for label in of_this_kind):
            continue
        labels = defaultdict[int, dict[Meaning, Label]](dict)
        for label, keys in groups.items():
            for key in keys:
                labels[key][_meaning(label)] = label
        for key, found in labels.items():
            if len(found) > 1:
                found.pop(None, None)
            changes = history.setdefault(key, [])
            if not changes or set(changes[-1].labels) != set(found):
                changes.append(_Change(version, found))
    return history


def _versions_followed(
    given: dict[int, set[Meaning]], history: dict[int, list[_Change]]
) -> set[int]:
    """Returns the versions of whose changes the data has half or more: it is no older than they."""
    balance = Counter[int]()
    for key in given.keys() & history.keys():
        for change in history[key]:
            if None not in change.labels or change is not history[key][0]:
                balance[change.version] += -1 if given[key].isdisjoint(change.labels) else 1
    return {version for version, votes in balance.items() if votes >= 0}


def _reconciled(entry: SheetRow, changes: list[_Change], followed: set[int]) -> SheetRow:
    label, (*earlier, latest) = entry.row.label, changes
    was_given = any(_meaning(label) in change.labels for change in earlier)
    newest = entry._replace(row=entry.row._replace(label=latest.label))
    if _meaning(label) in latest.labels:
        if not earlier or not (was_given or label == UNLABELLED):
            return entry
        # Training on an old file again looks just like taking a correction back.
        return _with_both(entry, earlier[-1])
    if label == UNLABELLED:
        return newest._replace(reason=f"Its label is from version {latest.version}.")
    is_blank_again = None in latest.labels and any(None in change.labels for change in earlier)
    if was_given and latest.version not in followed and not is_blank_again:
        reason = f"Version {latest.version} corrected {_shown(label)} to {_shown(latest.label)}."
        return newest._replace(other_label=label, reason=reason)
    return _with_both(entry, latest)


def _with_both(entry: SheetRow, other: _Change) -> SheetRow:
    reason = (
        f"The data has {_shown(entry.row.label)}, and version {other.version} had "
        f"{_shown(other.label)}. Put the right one in `label`."
    )
    return entry._replace(other_label=other.label, reason=reason)


def _meaning(label: Label) -> Meaning:
    return None if label == UNLABELLED else frozenset(map(label_key, names_in(label)))


def _shown(label: Label) -> str:
    return "a blank" if label == UNLABELLED else quote_all(names_in(label)) or "no class"
