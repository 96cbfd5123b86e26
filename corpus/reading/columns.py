"""Decides which columns hold the text, the label, the id and the rationale."""

from collections.abc import Callable
from statistics import mean
from typing import Any, NamedTuple

from sana.core.errors import SanaError, quote, quote_all
from sana.corpus.reading import names
from sana.corpus.reading.options import PairOptions, ReadOptions
from sana.corpus.reading.table import Notify, Record

_SIDES = {"text": "source", "label": "target"}


class UnclearLabelError(SanaError):
    """No column could be chosen for the label."""


class NoLabelColumnError(UnclearLabelError):
    """No column looks like one of labels."""


class Columns(NamedTuple):
    text: str
    label: str | None
    id: str | None
    rationale: str | None


def choose_columns(
    sample: list[Record], name: str, options: ReadOptions, labelled: bool, notify: Notify
) -> Columns:
    values: dict[str, list[Any]] = {}
    for record in sample:
        for column, value in record.values.items():
            values.setdefault(column, []).append(value)
    roles = ["text", "label", "id", "rationale"] if labelled else ["text", "id"]
    flags = _SIDES if isinstance(options, PairOptions) else {}
    chosen = {
        role: _given_column(given, flags.get(role, role), list(values), name)
        for role in roles
        if (given := getattr(options, f"{role}_column"))
    }
    if labelled and "text" in chosen and chosen["text"] == chosen.get("label"):
        raise SanaError(f"{name}: --text-column and --label-column name one column; change one.")

    if isinstance(options, PairOptions):
        return _pair_columns(list(values), chosen, name, labelled, notify)

    def free() -> list[str]:
        return [column for column in values if column not in chosen.values()]

    def unclear(role: str, label_error: type[SanaError] = UnclearLabelError) -> SanaError:
        return (label_error if role == "label" else SanaError)(
            f"{name}: it is unclear which column holds the {role}. The columns are "
            f"{quote_all(values, 30)}; give --{role}-column with a name or a position."
        )

    for role in roles:
        if role not in chosen:
            candidates = _named_columns(free(), role)
            if len(candidates) == 1:
                chosen[role] = candidates[0]
            elif candidates and role in ("text", "label"):
                raise unclear(role)

    guessed = []
    for role, fits in (("text", _holds_text), ("label", _holds_labels)):
        if role in roles and role not in chosen:
            filled = {column: cells for column in free() if (cells := _filled(values[column]))}
            if (guess := _guess(filled, role, fits)) is None:
                could_be = any(map(fits, filled.values()))
                raise unclear(role, UnclearLabelError if could_be else NoLabelColumnError)
            chosen[role] = guess
            guessed.append(f"the {role} from {quote(guess)} (--{role}-column)")
    if guessed and len(values) > 1:
        notify(f"{name}: took {' and '.join(guessed)}.")
    return Columns(chosen["text"], chosen.get("label"), chosen.get("id"), chosen.get("rationale"))


def _pair_columns(
    columns: list[str], chosen: dict[str, str], name: str, labelled: bool, notify: Notify
) -> Columns:
    """Goes by the names, and failing that by the order of the only two columns."""
    sides = _SIDES if labelled else {"text": "source"}
    for role in (*sides, "id"):
        free = [column for column in columns if column not in chosen.values()]
        named = [column for column in free if role in sides and names.is_side(column, sides[role])]
        named = named or ([] if role == "label" else _named_columns(free, role))
        if role not in chosen and len(named) == 1:
            chosen[role] = named[0]
    free = [column for column in columns if column not in chosen.values()]
    missing = [role for role in sides if role not in chosen]
    if missing and not len(missing) <= len(free) <= len(missing) + (not labelled):
        side = sides[missing[0]]
        raise (UnclearLabelError if len(columns) == 1 else SanaError)(
            f"{name}: it is unclear which columns hold the {' and the '.join(sides.values())}. The "
            f"columns are {quote_all(columns, 30)}; give --{side}-column with a name or a position."
        )
    chosen |= zip(missing, free, strict=False)
    if missing and len(columns) > 1:
        taken = (f"the {sides[r]} from {quote(chosen[r])} (--{sides[r]}-column)" for r in missing)
        notify(f"{name}: took {' and '.join(taken)}.")
    return Columns(chosen["text"], chosen.get("label"), chosen.get("id"), None)


def _given_column(given: str, role: str, columns: list[str], name: str) -> str:
    if given in columns:
        return given
    alike = [column for column in columns if names.normal(column) == names.normal(given)]
    if len(alike) == 1:
        return alike[0]
    if given.isdecimal() and 1 <= int(given) <= len(columns):
        return columns[int(given) - 1]
    raise SanaError(
        f"{name} has no column {quote(given)}; give --{role}-column one of "
        f"{quote_all(columns, 30)}."
    )


def _named_columns(columns: list[str], role: str) -> list[str]:
    exact = [column for column in columns if names.normal(column) == role]
    if exact or role == "rationale":
        return exact or [column for column in columns if names.is_named(column, role)]
    if role == "id":
        return [column for column in columns if names.is_named(column, role)]
    return [column for column in columns if names.suggests(column, role)]


def _filled(values: list[Any]) -> list[str]:
    cells = (str(value).strip() for value in values if isinstance(value, str | int | float))
    return [cell for cell in cells if cell]


def _guess(columns: dict[str, list[str]], role: str, fits: Callable[..., bool]) -> str | None:
    columns = {name: cells for name, cells in columns.items() if not names.suggests(name, "id")}
    if len(columns) == 1:
        name, cells = next(iter(columns.items()))
        all_different = len(set(cells)) == len(cells) > 20
        return None if role == "label" and all_different else name
    candidates = [name for name, cells in columns.items() if fits(cells)]
    if not candidates and role == "text" and len(columns) == 2:
        candidates = [name for name, cells in columns.items() if not _holds_labels(cells)]
    return candidates[0] if len(candidates) == 1 else None


def _holds_text(cells: list[str]) -> bool:
    wordy = mean(len(cell.split()) for cell in cells) >= 2 or mean(map(len, cells)) >= 40
    return wordy and not (_holds_labels(cells) and mean(map(len, cells)) < 20)


def _holds_labels(cells: list[str]) -> bool:
    return len(set(cells)) < len(cells) and len(set(cells)) <= (len(cells) + 2) / 2
