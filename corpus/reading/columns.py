"""Decides which columns hold the text, the label, the id, the rationale, votes and weights."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

from sana.core.errors import SanaError, quote, quote_all
from sana.corpus.reading import names
from sana.corpus.reading.given_columns import (
    PAIR_SIDES,
    Chosen,
    OnAbsent,
    given_columns,
    side_columns,
)
from sana.corpus.reading.limits import check_columns
from sana.corpus.reading.options import PairOptions, ReadOptions
from sana.corpus.reading.table import Notify, Record, shown, value_at


class UnclearLabelError(SanaError):
    """No column could be chosen for the label."""


class NoLabelColumnError(UnclearLabelError):
    """No column looks like one of labels."""


class Columns(NamedTuple):
    text: tuple[str, ...]
    label: tuple[str, ...]
    id: tuple[str, ...]  # None or one, and so is the rationale.
    rationale: tuple[str, ...]
    weak_label: tuple[str, ...] = ()
    weight: tuple[str, ...] = ()


def choose_columns(
    sample: list[Record],
    name: str,
    options: ReadOptions,
    labelled: bool,
    notify: Notify,
    on_absent: OnAbsent | None = None,
) -> Columns:
    """`on_absent` is given for rows to learn from. See `side_columns`."""
    values: dict[str, list[Any]] = {}
    for record in sample:
        for column, value in record.values.items():
            values.setdefault(column, []).append(value)
        check_columns(name, len(values))
    nested = [*{path: None for record in sample[:20] for path in _nested_paths(record.values)}]
    nested = [path for path in nested if path not in values]
    roles = ["text", "label", "id", "rationale"] if labelled else ["text", "id"]
    flags = PAIR_SIDES if isinstance(options, PairOptions) else {}
    chosen = {
        role: given_columns(given, flags.get(role, role), [*values, *nested], sample, name)
        for role in roles
        if (given := getattr(options, f"{role}_column"))
    }
    if set(chosen.get("text", ())) & set(chosen.get("label", ())):
        raise SanaError(f"{name}: --text-column and --label-column name one column; change one.")

    if isinstance(options, PairOptions):
        return _pair_columns(list(values), chosen, name, labelled, notify)
    chosen |= side_columns(options, chosen, [*values, *nested], sample, name, on_absent)

    def unclear(role: str, label_error: type[SanaError] = UnclearLabelError) -> SanaError:
        if role == "label" and chosen["weak_label"] and label_error is NoLabelColumnError:
            return label_error(
                f"{name} has weak labels in {quote_all(chosen['weak_label'])}, which are never "
                "scored, and no true ones; give it a column of true labels under another name."
            )
        return (label_error if role == "label" else SanaError)(
            f"{name}: it is unclear which column holds the {role}. The columns are "
            f"{quote_all([*values, *nested], 30)}; give --{role}-column with a name or a "
            "position, or with several joined by commas."
        )

    for role in roles:
        if role not in chosen:
            candidates = _named_columns(_free(values, chosen), role)
            if len(candidates) == 1:
                chosen[role] = (candidates[0],)
            elif candidates and role in ("text", "label"):
                raise unclear(role)

    guessed = []
    for role, fits in (("text", _holds_text), ("label", names.holds_labels)):
        if role in roles and role not in chosen:
            free = _free(values, chosen)
            filled = {column: cells for column in free if (cells := _filled(values[column]))}
            lists = [column for column in free if any(isinstance(v, list) for v in values[column])]
            rarer = [c for c in free if names.normal(c) in names.RARER_NAMES[role]]
            rarer = [c for c in rarer if role == "label" or (c in filled and fits(filled[c]))]
            deeper = [p for p in _free(nested, chosen) if names.is_named(p.split(".")[-1], role)]
            guess = names.only(rarer) or _guess(filled, role, fits) or names.only(deeper)
            if guess is None:
                could_be = deeper or lists or any(map(fits, filled.values()))
                raise unclear(role, UnclearLabelError if could_be else NoLabelColumnError)
            chosen[role] = (guess,)
            guessed.append(f"the {role} from {quote(guess)} (--{role}-column)")
    if guessed and len(values) + len(nested) > 1:
        notify(f"{name}: took {' and '.join(guessed)}.")
    if not options.text_column:
        (taken,) = chosen["text"]
        beside = [path for path in nested if path.rpartition(".")[0] == taken.rpartition(".")[0]]
        if others := [c for c in _free([*values, *beside], chosen) if _is_prose(c, sample)]:
            joined = ",".join(filter({taken, *others}.__contains__, [*values, *nested]))
            notify(
                f"{name}: the text is read from {quote(taken)}, and {quote_all(others)} is left "
                f"out; to read all, give --text-column {quote(joined, 200)}."
            )
    if labelled and not options.label_column and (others := _bear_on_label(values, chosen)):
        notify(
            f"{name}: the label is read from {quote_all(chosen['label'])}, and {quote_all(others)} "
            "is left out; remove any rows that it overrules, and choose with --label-column."
        )
    return Columns(*(chosen.get(role, ()) for role in Columns._fields))


def _bear_on_label(values: dict[str, list[Any]], chosen: Chosen) -> list[str]:
    """Finds such columns as `label2` and `is_correct`, and `category` beside labels of 0 and 1."""
    (taken,) = chosen["label"]
    is_coded = any(names.flag_value(shown(cell)) is not None for cell in values.get(taken, ()))
    return [
        column
        for column in _free(values, chosen)
        if names.is_verdict(column)
        or (is_coded and names.suggests(column, "label"))
        or re.fullmatch(rf"{re.escape(taken.rstrip('0123456789_ .'))}[\d_ .]+", column, re.I)
    ]


def _is_prose(column: str, sample: list[Record]) -> bool:
    starts = [cell[:200] for cell in _filled([value_at(r.values, column) for r in sample[:100]])]
    if not starts or names.is_remark(column):
        return False
    if fmean(sum(map(str.isalpha, cell)) / len(cell) for cell in starts) < 0.6:
        return False
    if names.suggests(column, "text") or names.normal(column) in ("title", "subject", "summary"):
        return True
    # In Chinese, Japanese and Thai, a word is about two characters.
    words = (
        len(c.split()) + len(re.findall("[\u0e00-\u0eff\u3040-\u9fff]", c)) / 2 for c in starts
    )
    return fmean(words) >= 3 and len(set(starts)) > 1


def _nested_paths(values: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in islice(values.items(), 200):
        if isinstance(value, dict):
            yield from _nested_paths(value, f"{prefix}{key}.")
        elif prefix:
            yield f"{prefix}{key}"


def _free(columns: Iterable[str], chosen: Chosen) -> list[str]:
    taken = {column for group in chosen.values() for column in group}
    return [column for column in columns if column not in taken]


def _pair_columns(
    columns: list[str], chosen: Chosen, name: str, labelled: bool, notify: Notify
) -> Columns:
    """Goes by the names, and failing that by the order of the only two columns."""
    sides = PAIR_SIDES if labelled else {"text": "source"}
    for role in (*sides, "id"):
        free = _free(columns, chosen)
        named = [column for column in free if role in sides and names.is_side(column, sides[role])]
        named = named or ([] if role == "label" else _named_columns(free, role))
        if role not in chosen and len(named) == 1:
            chosen[role] = (named[0],)
    free = _free(columns, chosen)
    missing = [role for role in sides if role not in chosen]
    if missing and not len(missing) <= len(free) <= len(missing) + (not labelled):
        side = sides[missing[0]]
        raise (UnclearLabelError if len(columns) == 1 else SanaError)(
            f"{name}: it is unclear which columns hold the {' and the '.join(sides.values())}. The "
            f"columns are {quote_all(columns, 30)}; give --{side}-column with a name or a position."
        )
    chosen |= zip(missing, zip(free), strict=False)
    taken = [f"the {sides[r]} from {quote_all(chosen[r])} (--{sides[r]}-column)" for r in missing]
    if taken and len(columns) > 1:
        notify(f"{name}: took {' and '.join(taken)}.")
    return Columns(chosen["text"], chosen.get("label", ()), chosen.get("id", ()), ())


def _named_columns(columns: list[str], role: str) -> list[str]:
    fits = names.suggests if role in ("text", "label") else names.is_named
    exact = [column for column in columns if names.normal(column) == role]
    return exact or [column for column in columns if fits(column, role)]


def _filled(values: list[Any]) -> list[str]:
    cells = (shown(value) for value in values if isinstance(value, str | bytes | int | float))
    return [cell for cell in cells if cell]


def _guess(columns: dict[str, list[str]], role: str, fits: Callable[..., bool]) -> str | None:
    columns = {name: cells for name, cells in columns.items() if not names.suggests(name, "id")}
    if len(columns) == 1:
        name, cells = next(iter(columns.items()))
        all_different = len(set(cells)) == len(cells) > 20
        return None if role == "label" and all_different else name
    candidates = [name for name, cells in columns.items() if fits(cells)]
    if not candidates and role == "text" and len(columns) == 2:
        candidates = [name for name, cells in columns.items() if not names.holds_labels(cells)]
    return names.only(candidates)


def _holds_text(cells: list[str]) -> bool:
    wordy = fmean(len(cell.split()) for cell in cells) >= 2 or fmean(map(len, cells)) >= 40
    return wordy and not (names.holds_labels(cells) and fmean(map(len, cells)) < 20)
