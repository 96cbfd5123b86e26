"""Finds the columns that a flag names, by name, position or path."""

import re
from collections.abc import Callable

from sana.core.errors import SanaError, quote, quote_all
from sana.corpus.reading import names
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.table import Record, value_at

PAIR_SIDES = {"text": "source", "label": "target"}
Chosen = dict[str, tuple[str, ...]]
OnAbsent = Callable[[str, SanaError], None]  # Takes the column as it was asked for.


def given_columns(
    given: str, role: str, columns: list[str], sample: list[Record], name: str
) -> tuple[str, ...]:
    def find(wanted: str) -> str | None:
        if wanted in columns:
            return wanted
        if alike := names.only([c for c in columns if names.normal(c) == names.normal(wanted)]):
            return alike
        if re.fullmatch(r"\d{1,6}", wanted) and 1 <= int(wanted) <= len(columns):
            return columns[int(wanted) - 1]
        return wanted if any(value_at(r.values, wanted) is not None for r in sample) else None

    # A column that really has a comma in its name wins.
    is_one = find(given) or role in ("id", "rationale", "weak-label", "weight")
    wanted = [given] if is_one else [part.strip() for part in given.split(",") if part.strip()]
    found = {part: find(part) for part in wanted or [given]}
    if missing := [part for part, column in found.items() if column is None]:
        raise SanaError(
            f"{name} has no column {quote(missing[0])}; give --{role}-column one of "
            f"{quote_all(columns, 30)}."
        )
    return tuple({column: None for column in found.values() if column is not None})


def side_columns(
    options: ReadOptions,
    chosen: Chosen,
    columns: list[str],
    sample: list[Record],
    name: str,
    on_absent: OnAbsent | None,
) -> Chosen:
    """Finds the weak labels and the weights, so that they are never taken for anything else.

    The flags serve every file of a command, so rows that are only scored need not have them.
    """
    found: Chosen = {"weak_label": (), "weight": ()}
    for role in found:
        given, flag = getattr(options, f"{role}_column") or "", role.replace("_", "-")
        is_one = role == "weight" or names.normal(given) in map(names.normal, columns)
        for part in filter(None, map(str.strip, [given] if is_one else given.split(","))):
            try:
                (column,) = given_columns(part, flag, columns, sample, name)
            except SanaError as error:
                if on_absent:
                    on_absent(part, error)
                continue
            holders = [other for other, held in (chosen | found).items() if column in held]
            if on_absent and holders and holders != [role]:
                raise SanaError(
                    f"{name}: --{holders[0].replace('_', '-')}-column and --{flag}-column both "
                    f"name {quote(column)}; change one."
                )
            # In a file of another layout, a position may be the text's or the label's.
            is_moved = part != column and part.isdigit() and names.normal(column) in PAIR_SIDES
            if not holders and (on_absent or not is_moved):
                found[role] += (column,)
    return found
