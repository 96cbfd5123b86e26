"""Reads new data with the flags that a model's training was given, where they fit the file."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from sana.core import events
from sana.core.errors import SanaError, quote, quote_all
from sana.core.run_folder import RunFolder
from sana.corpus.reading import names
from sana.corpus.reading.formats import is_prose
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.sheets import is_sheet
from sana.corpus.reading.source_names import Source, path_and_split, source_name
from sana.corpus.reading.table import Record, value_at
from sana.corpus.reading.text import is_unicode
from sana.runs.recipe import stored_reading

_ROLES = ("text", "label", "id", "rationale")
SIDE_ROLES = ("weak_label", "weight")
_LAYOUT = ("format", "delimiter", "header", "header_rows")
Flags = dict[str, Any]


def run_of(model: Path) -> RunFolder | None:
    """Returns the run that a SavedModel is in, unless it was copied out."""
    run = RunFolder(model.resolve().parent.parent)
    return run if run.is_ours() and (run.records / model.name).is_dir() else None


def trained_reading(run: RunFolder, version: int) -> ReadOptions:
    """A sheet needs no flags, so a version without any has those that made most of its texts."""
    stored = {
        n: stored_reading(run, n) for n in {*run.recorded_versions(), version} if n <= version
    }
    flagged = max((n for n in stored if stored[n] != ReadOptions()), default=version)
    if flagged == version:
        return stored[version]
    from sana.runs.version_data import VersionData

    old, new = (
        set[int]().union(*VersionData.read(run.record_folder(n)).labels.values())
        for n in (flagged, version)
    )
    return stored[flagged] if 2 * len(old & new) > min(len(old), len(new)) else ReadOptions()


def reading_for(model: Path, data: Source, given: ReadOptions, **kind: Any) -> ReadOptions:
    """Adds the stored flags that fit `data` to those `given`. `kind` is as `Reader` takes it."""
    if not (run := run_of(model)):
        return given
    return fitted_reading(trained_reading(run, int(model.name)), data, given, **kind)


def fitted_reading(
    trained: ReadOptions, data: Source, given: ReadOptions, **kind: Any
) -> ReadOptions:
    """A note names the flags that are taken, and a warning any column that `data` lacks."""
    stored = {k: v for k, v in asdict(trained).items() if v is not None and vars(given)[k] is None}
    if not stored:
        return given

    def sample(flags: Flags) -> list[Record]:
        return Reader(data, replace(given, **flags), **kind).sample()

    source = source_name(data)
    path = Path(path_and_split(source)[0])
    flags = _only(stored, "multi_label")
    if "encoding" in stored and path.exists() and not is_unicode(path):
        flags |= _only(stored, "encoding")
    if "sheet" in stored and sample(flags | _only(stored, "sheet")):
        flags |= _only(stored, "sheet")
    if any(map(is_sheet, records := sample(flags))):
        return replace(given, **flags, **side_flags(trained, given, records))
    is_lines = not (given.format or given.delimiter) and is_prose(path)
    every = replace(given, **stored)
    layout, records = _layout(stored, every, lambda more: sample(flags | more), is_lines)
    flags |= layout
    for role in _ROLES if kind.get("labelled", True) else ("text", "id"):
        if not (wanted := stored.get(f"{role}_column")) or not records:
            continue
        if _fits(wanted, role, records, every.header, source):
            flags[f"{role}_column"] = wanted
        elif role == "text" or (role == "label" and "label" in records[0].values):
            events.warn(
                f"The model was trained with --{role}-column {quote(wanted)}, which does not fit "
                f"{source}. If it has that {role} under other names, give --{role}-column."
            )
    flags |= side_flags(trained, given, records)
    if flags:
        used = ", ".join(f"{name.replace('_', ' ')} {quote(flags[name])}" for name in flags)
        events.note(f"Reading {source} as in training: {used}.")
    return replace(given, **flags)


def side_flags(trained: ReadOptions, given: ReadOptions, records: list[Record]) -> Flags:
    """Returns the stored columns of weak labels and weights that are in `records` and are free."""
    taken = {name for role in (*_ROLES, *SIDE_ROLES) for name in given.names_given(role)}
    columns = {str(n): name for record in records[:1] for n, name in enumerate(record.values, 1)}

    def fits(part: str) -> bool:
        if _has_columns(records, part):
            return names.normal(part) not in taken
        return part in columns and not any(names.is_named(columns[part], r) for r in _ROLES)

    flags = {}
    for flag in (f"{role}_column" for role in SIDE_ROLES):
        if (wanted := getattr(trained, flag)) and getattr(given, flag) is None:
            parts = [wanted] if fits(wanted) else map(str.strip, wanted.split(","))
            if kept := ",".join(filter(fits, parts)):
                flags[flag] = kept
    return flags


def _layout(
    stored: Flags, every: ReadOptions, sample: Callable[[Flags], list[Record]], is_lines: bool
) -> tuple[Flags, list[Record]]:
    """Returns the stored flags that it takes to find the file's columns, and its first records.

    `every` has all the flags, stored and given. Plain lines have no columns, and so no records.
    """
    layout, columns = _only(stored, *_LAYOUT), _only(vars(every), "text_column", "label_column")
    for flags in {}, layout:
        records = sample(flags | columns)
        if any(_has_columns(records, wanted) for wanted in columns.values()):
            return flags, records
    own = [] if is_lines else sample({})
    if every.names_given("text") or _named_columns(own, "text"):
        return {}, own  # It is laid out in another way than the training data.
    if is_lines and every.format != "lines" and not _is_table(records):
        return {}, []
    return (layout, records) if records else ({}, own)


def _fits(wanted: str, role: str, records: list[Record], header: bool | None, source: str) -> bool:
    """A position must not overrule the names in a file's header."""
    if _has_columns(records, wanted):
        return True
    columns, parts = list(records[0].values), [part.strip() for part in wanted.split(",")]
    by_position = {str(position): name for position, name in enumerate(columns, 1)}
    picked = [by_position.get(part, part) for part in parts]
    if not all(_has_columns(records, name) for name in picked):
        return False
    others = [name for other in _ROLES if other != role for name in _named_columns(records, other)]
    if set(picked) & set(others) or (header is False and _named_columns(records, "text")):
        return False
    if (named := _named_columns(records, role)) and set(named).isdisjoint(picked):
        raise SanaError(
            f"The model was trained with --{role}-column {wanted}, which in {source} is "
            f"{quote_all(picked)} and not {quote_all(named)}; give --{role}-column one of them."
        )
    return True


def _has_columns(records: list[Record], wanted: str) -> bool:
    columns = {names.normal(name) for record in records for name in record.values}

    def has(name: str) -> bool:
        is_nested = any(value_at(record.values, name) is not None for record in records)
        return names.normal(name) in columns or is_nested

    return has(wanted) or all(has(part.strip()) for part in wanted.split(","))


def _named_columns(records: list[Record], role: str) -> list[str]:
    return [name for record in records[:1] for name in record.values if names.suggests(name, role)]


def _is_table(records: list[Record]) -> bool:
    """Prose holds commas too, but not as many in each line, and a space follows them."""
    rows = [list(record.values.values()) for record in records]
    is_even = len({len(cells) for cells in rows}) == 1 and len(rows[0]) > 1
    return is_even and not any(str(cells[1]).startswith(" ") for cells in rows)


def _only(flags: Flags, *wanted: str) -> Flags:
    return {name: flags[name] for name in wanted if flags.get(name) is not None}
