"""What to tell a user about surveyed data before training. One function per check."""

from collections import Counter
from collections.abc import Iterable, Iterator

from sana.core import events
from sana.core.errors import SanaError, count, quote, quote_all
from sana.corpus.labels import label_key
from sana.corpus.survey import Survey


def require_rows(data: Survey) -> None:
    if not (data.rows or data.unlabelled):
        text, label = ("source", "target") if data.pairs else ("text", "label")
        reasons = " or a ".join(sorted({entry["reason"] for entry in data.skipped}))
        cause = f"all {len(data.skipped):,} have a {reasons}" if data.skipped else "none"
        raise SanaError(
            f"{data.source} has no usable rows ({cause}); give rows with a {text} and a {label}, "
            f"or name their columns with --{text}-column and --{label}-column."
        )


def require_labels(classes: int) -> None:
    """Called where there are unlabelled texts and the encoder cannot learn from them."""
    if classes < 2:
        raise SanaError(
            "Training without labels in two classes needs a pretrained encoder; use the default "
            "preset or --preset fast where it can be fetched, or add labels."
        )
    events.warn(
        "Unlabelled texts add only to the vocabulary, since this encoder is not pretrained."
    )


def no_rationales() -> SanaError:
    return SanaError(
        "--lexicon rationales found no spans in the training rows; give a column of "
        "[[start, end], ...] and name it with --rationale-column."
    )


def several_labels_error(source: str) -> SanaError:
    return SanaError(
        f"{source} has several labels a text, and the model gives one; train on multi-label "
        "data, or give each row one label."
    )


def reading_warnings(data: Survey) -> Iterator[str]:
    yield from data.notices
    for reason in sorted({entry["reason"] for entry in data.skipped}, reverse=True):
        rows = [entry for entry in data.skipped if entry["reason"] == reason]
        places = _some(entry.get("file") or f"line {entry['line']}" for entry in rows)
        yield f"{data.source}: skipped {count(len(rows), 'row')} with a {reason}: {places}."
    for name, spellings in data.spellings.items():
        if len(spellings) > 1:
            yield f"{data.source}: {quote_all(spellings)} are one class, {quote(name)}."


def training_warnings(data: Survey) -> Iterator[str]:
    if lonely := [name for name, rows in data.labels.items() if rows == 1]:
        places = _some(f"{quote(name)} (line {data.first_lines[name]})" for name in lonely)
        yield (
            f"{data.source}: a class with only one row cannot be learned well or validated: "
            f"{places}. Add rows, or correct the label."
        )
    if conflicts := conflicting_lines(data):
        yield (
            f"{data.source}: {count(len(conflicts), 'text')} under more than one label, first "
            f"seen on {_some(f'line {line}' for line in conflicts)}."
        )


def conflicting_lines(data: Survey) -> list[int]:
    if data.multi_label:
        return []
    classes = Counter(key for keys in data.keys_by_class.values() for key in keys)
    return sorted(data.lines_by_key[key] for key, number in classes.items() if number > 1)


def shared_lines(data: Survey, test: Survey) -> list[int]:
    return [line for key, line in test.lines_by_key.items() if key in data.lines_by_key]


def overlap_warnings(data: Survey, test: Survey) -> Iterator[str]:
    if shared := shared_lines(data, test):
        yield (
            f"{test.source} shares {count(len(shared), 'text')} with {data.source}, and training "
            f"scores no text that it learned: {_some(f'line {line}' for line in shared)}."
        )


def unseen_labels(classes: Iterable[str], test: Survey) -> list[str]:
    known = set(map(label_key, classes))
    return [name for name in test.labels if label_key(name) not in known]


def unseen_label_warnings(classes: list[str], multi_label: bool, test: Survey) -> Iterator[str]:
    require_rows(test)
    if test.multi_label and not multi_label:
        raise several_labels_error(test.source)
    unseen = unseen_labels(classes, test)
    if unseen and len(unseen) == len(test.labels):
        raise SanaError(
            f"{test.source} has the labels {quote_all(unseen)}, none of them seen in training; "
            f"use {quote_all(classes)}."
        )
    if unseen:
        places = _some(f"{quote(name)} (line {test.first_lines[name]})" for name in unseen)
        yield (
            f"{test.source}: rows with a label not seen in training count as mistakes: {places}. "
            f"The classes are {quote_all(classes)}."
        )


def hard_text_warnings(test: Survey) -> Iterator[str]:
    if test.hard_keys:
        yield (
            f"{test.source} holds {count(len(test.hard_keys), 'text')} that `sana suggest` chose "
            "as hard, which understates the score. Score on the others."
        )


def held_back_warnings(data: Survey, classes: list[str], test: Survey) -> Iterator[str]:
    yield from reading_warnings(test)
    yield from unseen_label_warnings(classes, data.multi_label, test)
    yield from overlap_warnings(data, test)


def require_known_labels(data: Survey, classes: list[str], validation: Survey) -> None:
    if validation.multi_label and not data.multi_label:
        raise several_labels_error(validation.source)
    if unseen := unseen_labels(classes, validation):
        raise SanaError(
            f"{validation.source} has labels that {data.source} lacks ({quote_all(unseen)}); "
            "add training rows, or correct the labels."
        )


def _some(items: Iterable[str], limit: int = 10) -> str:
    listed = list(items)
    rest = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + rest
