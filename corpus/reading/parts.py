"""Picks the training, validation or test rows of a source that holds several splits."""

from collections import Counter
from collections.abc import Callable, Collection

from sana.core.errors import SanaError, count, quote, quote_all
from sana.corpus.reading import names
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.table import Notify, Record, Records, peek, shown

_MAX_PARTS = 100
ANY_SPLIT = "any"  # For texts to predict, which are neither learned nor scored.


def choose_parts(parts: Collection[str], wanted: str, place: str) -> list[str]:
    """Returns those of the `parts`, such as `dev` or `test.csv`, that make the wanted split."""
    of_split: dict[str | None, list[str]] = {}
    for part in parts:
        of_split.setdefault(names.split_of(part), []).append(part)
    if wanted == ANY_SPLIT:
        return of_split.get("test") or of_split.get("validation") or list(parts)
    split = names.split_of(wanted)
    chosen = of_split.get(split, []) if split else [part for part in parts if part == wanted]
    if not chosen and (split == "train" or (split and list(of_split) == [None])):
        chosen = of_split.get(None, [])
    if not chosen:
        other = next((name for name in ("validation", "test") if name in of_split), "train")
        raise SanaError(
            f"{place} has no {wanted} split, only {quote_all(parts)}; give other rows, or write "
            f"@{other} after the path to read that split in its place."
        )
    return chosen


def announce_parts(place: str, read: str, others: list[str], notify: Notify) -> None:
    if others:
        notify(
            f"{place}: read {read} and left out {quote_all(others)}. DATA is read for its train "
            "split, and --validation and --test for theirs."
        )


def records_of_split(
    read: Callable[[], Records], wanted: str, name: str, options: ReadOptions, notify: Notify
) -> Records:
    """Keeps one split of records that are under JSON keys, or have a split column."""
    sample, records = peek(read())
    has_keys = bool(sample) and sample[0].part is not None
    column = None if has_keys else _split_column(sample, options)
    if not has_keys and column is None:
        yield from records
        return

    def part_of(record: Record) -> str:
        if column is None:
            return record.part or ""
        cell = shown(record.values.get(column))
        if names.flagged_split(column) and (flag := names.flag_value(cell)) is not None:
            split = names.flagged_split(column) or ""
            return split if flag else {"train": "test"}.get(split, "train")
        return cell

    sizes = Counter(map(part_of, records))
    place = name if column is None else f"{name} (by its column {quote(column)})"
    is_split = len(sizes) <= _MAX_PARTS and any(map(names.split_of, sizes))
    if column is not None and not names.is_split_column(column):
        splits = set(map(names.split_of, sizes)) - {None}
        is_split &= splits > {"train"} and _holds_splits(sizes)
    elif not is_split and len(sizes) > 1:
        notify(f"{place}: {quote_all(sizes)} are not train, validation or test, so all are read.")
    # fastai marks a few rows `is_valid`. Where most are, it means that they are sound.
    if column and names.normal(column).endswith("valid"):
        is_split &= sizes["validation"] < sizes["train"]
    if not is_split:
        yield from read()
        return
    chosen = choose_parts(sizes, wanted, place)
    rows = f"{count(sum(sizes[part] for part in chosen), 'row')} of {quote_all(chosen)}"
    announce_parts(place, rows, [part for part in sizes if part not in chosen], notify)
    for record in read():
        if part_of(record) in chosen:
            yield record._replace(values={k: v for k, v in record.values.items() if k != column})


def _split_column(sample: list[Record], options: ReadOptions) -> str | None:
    """Finds a column that holds names of splits, or else one that is named for them."""
    taken = {*options.names_given("text"), *options.names_given("label"), *options.side_names()}
    cells: dict[str, Counter[str]] = {}
    for record in sample:
        for position, (column, value) in enumerate(record.values.items(), 1):
            if value is not None and str(position) != options.label_column:
                cells.setdefault(column, Counter())[shown(value)[:40]] += 1
    ranks = {}
    for column, seen in cells.items():
        if names.normal(column) in taken or any(names.is_named(column, r) for r in names.NAMES):
            continue
        is_named, is_filled = names.is_split_column(column), _holds_splits(seen)
        # Of two columns, one is the label.
        if names.normal(column) == "split" or ((is_named or is_filled) and len(cells) > 2):
            ranks[column] = (is_filled or bool(names.flagged_split(column)), is_named)
    return max(ranks, key=ranks.__getitem__, default=None)


def _holds_splits(cells: Counter[str]) -> bool:
    """Allows for a few slips."""
    named = sum(rows for cell, rows in cells.items() if names.is_split(cell))
    return named > 0.9 * (cells.total() - cells[""])
