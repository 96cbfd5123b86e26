"""The exports of labelling tools, each as a function from its record to a plain one."""

import functools
from collections.abc import Callable
from typing import Any

from sana.core.errors import SanaError, quote_all
from sana.corpus.labels import label_key
from sana.corpus.reading import sheets
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.table import WITHHELD, Notify, Record, Records, peek, shown

_ANSWERS = {"accept", "reject", "ignore"}
_ANNOTATIONS = ("annotations", "completions")


def plain_records(
    records: Records, name: str, options: ReadOptions, labelled: bool, notify: Notify
) -> Records:
    """Recognises a tool's export by its first records, and converts them all."""
    sample, records = peek(records)
    columns = {column for record in sample for column in record.values}
    answers = [answer in _ANSWERS for answer in map(_answer, sample) if answer]
    convert: Callable[[Record], Record]
    if columns & {sheets.GUESS, sheets.GUESSES}:  # It may carry the columns of any export.
        convert = _own_sheet
    elif _mostly(answers) and columns & {"label", "accept", "_task_hash"}:
        if "answer" in options.names_given("label"):
            return records
        if labelled and len({shown(record.values.get("label")) for record in sample} - {""}) == 1:
            notify(f"{name}: to learn accept against reject, give --label-column answer.")
        convert = _prodigy
    elif _mostly(list(map(_is_label_studio, sample))):
        fields = list({field: None for record in sample for field in _choices(record)[0]})
        if labelled and len(fields) > 1 and not options.label_column:
            raise SanaError(f"{name} answers {quote_all(fields)}; give --label-column one of them.")
        convert = functools.partial(_label_studio, fields=fields)
    elif {"Comments", "label"} <= columns and columns & {"text", "data"}:
        convert = _doccano
    else:
        return records
    return map(convert, records)


def _mostly(signs: list[bool]) -> bool:
    """One odd row must not hide what the file is."""
    return 2 * sum(signs) > len(signs)


def _answer(record: Record) -> str:
    return label_key(shown(record.values.get("answer"))[:40])


def _prodigy(record: Record) -> Record:
    values = {key: value for key, value in record.values.items() if key != "answer"}
    answer = _answer(record)
    if "accept" in values:
        values["label"] = values["accept"]
    if not answer:  # A task that nobody has seen: its label is only a proposal.
        values["label"] = WITHHELD
    is_kept = answer in ("accept", "")
    return record._replace(values=values, left_out=None if is_kept else "rejected or ignored label")


def _is_label_studio(record: Record) -> bool:
    has_annotations = any(isinstance(record.values.get(key), list) for key in _ANNOTATIONS)
    return has_annotations and isinstance(record.values.get("data"), dict)


def _label_studio(record: Record, fields: list[str]) -> Record:
    chosen, left_out = _choices(record)
    data = record.values.get("data")
    values = {key: value for key, value in record.values.items() if key in ("id", "data")}
    values |= data if isinstance(data, dict) else {}
    values["label"] = next(iter(chosen.values()), WITHHELD)
    values |= dict.fromkeys(fields, WITHHELD) | chosen
    return record._replace(values=values, left_out=left_out)


def _choices(record: Record) -> tuple[dict[str, Any], str | None]:
    """Returns a task's choices for each field, and the reason if they cannot be used."""
    annotations = [a for key in _ANNOTATIONS for a in _objects(record.values.get(key))]
    done = [a for a in annotations if not (a.get("was_cancelled") or a.get("skipped"))]
    answers = [
        {
            shown(result.get("from_name")): sorted(map(_last_step, picked))
            for result in _objects(annotation.get("result"))
            if (picked := _picked(result.get("value")))
        }
        for annotation in [a for a in done if a.get("ground_truth")] or done
    ]
    answers = [answer for answer in answers if answer]
    if annotations and not done:
        return {}, "cancelled annotation"
    if any(answer != answers[0] for answer in answers):
        return answers[0], "conflict between its annotations"
    return answers[0] if answers else {}, None


def _picked(value: Any) -> list[Any]:
    value = value if isinstance(value, dict) else {}
    picked = value.get("choices") or value.get("taxonomy") or value.get("rating") or []
    return picked if isinstance(picked, list) else [picked]


def _last_step(choice: Any) -> str:
    """A taxonomy gives the whole path to a class."""
    return shown(choice[-1] if isinstance(choice, list) and choice else choice)


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _doccano(record: Record) -> Record:
    values = {key: value for key, value in record.values.items() if key != "Comments"}
    if isinstance(label := values.get("label"), str) and "#" in label:
        parts = label.split("#")
        values["label"] = parts if all(parts) else label  # C# is one label.
    return record._replace(values=values)


def _own_sheet(record: Record) -> Record:
    """In a sheet from `sana suggest`, a blank label is always one that is not known yet."""
    values = sheets.unguarded(record).values
    is_blank = not isinstance(values.get("label"), list) and not shown(values.get("label"))
    return record._replace(values=values | {"label": WITHHELD} if is_blank else values)
