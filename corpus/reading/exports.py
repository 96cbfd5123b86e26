"""Labelling tools' exports and chat logs, each as a function from its record to a plain one."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from sana.core.errors import SanaError, quote_all
from sana.corpus.labels import label_key
from sana.corpus.reading import names, sheets
from sana.corpus.reading.label_lists import unwrapped
from sana.corpus.reading.options import PairOptions, ReadOptions
from sana.corpus.reading.table import WITHHELD, Notify, Record, Records, peek, shown

_ANSWERS = {"accept", "reject", "ignore"}
_ANNOTATIONS = ("annotations", "completions")
_CHATS = ("messages", "conversations", "conversation", "contents")
_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant"}
_CONFLICT = "conflict between its annotations"
Choice = tuple[str, ...]  # The path to a class in a taxonomy, or only its name.


def plain_records(
    read: Callable[[], Records], name: str, options: ReadOptions, labelled: bool, notify: Notify
) -> Records:
    """Recognises a tool's export by its first records, and converts them all."""
    sample, records = peek(read())
    columns = {column for record in sample for column in record.values}
    answers = [answer in _ANSWERS for answer in map(_answer, sample) if answer]
    given = options.names_given("label")
    if columns & {sheets.GUESS, sheets.GUESSES}:  # It may carry the columns of any export.
        return map(_own_sheet, records)
    if _mostly(answers) and columns & {"label", "accept", "_task_hash"} and "answer" not in given:
        if labelled and len({shown(record.values.get("label")) for record in sample} - {""}) == 1:
            notify(f"{name}: to learn accept against reject, give --label-column answer.")
        return map(_prodigy, records)
    if _mostly(list(map(_is_label_studio, sample))):
        fields = list({field: None for record in sample for field in _choices(record)[0]})
        if labelled and len(fields) > 1 and not options.label_column:
            raise SanaError(f"{name} answers {quote_all(fields)}; give --label-column one of them.")
        shared = _shared_leaves(read())
        return (_label_studio(record, fields, shared) for record in records)
    for column in (column for column in columns if names.normal(column) in given):
        if any(_responses(record, column) for record in sample):
            return (_argilla(record, column) for record in records)
    if {"Comments", "label"} <= columns and columns & {"text", "data"}:
        return map(_doccano, records)
    categories = {shown(record.values.get("category_name")) for record in sample}
    if {"workspace_id", "label"} <= columns and len(categories) > 1 and given <= {"label"}:
        notify(f'{name}: as a Label Sleuth export, its classes are in "category_name".')
        return map(_label_sleuth, records)
    if _mostly([bool(_turns(record)) for record in sample]):
        return (_chat(record, name, options) for record in records)
    return records


def _mostly(signs: list[bool]) -> bool:
    """One odd row must not hide what the file is."""
    return 2 * sum(signs) > len(signs)


def _with(record: Record, values: dict[str, Any], left_out: str | None = None) -> Record:
    return record._replace(values=record.values | values, left_out=left_out)


def _items(value: Any) -> list[Any]:
    """Returns a list, also one that a CSV file has written out."""
    items = unwrapped(value) if isinstance(value, str) and value.startswith("[") else value
    return items if isinstance(items, list) else []


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _own_sheet(record: Record) -> Record:
    """In a sheet from `sana suggest`, a blank label is always one that is not known yet."""
    label = (record := sheets.unguarded(record)).values.get("label")
    return record if isinstance(label, list) or shown(label) else _with(record, {"label": WITHHELD})


def _answer(record: Record) -> str:
    return label_key(shown(record.values.get("answer"))[:40])


def _prodigy(record: Record) -> Record:
    values = {key: value for key, value in record.values.items() if key != "answer"}
    answer = _answer(record)
    if "accept" in values:
        options = {shown(o.get("id")): o.get("text") for o in _objects(values.get("options"))}
        numbered = {key: text for key, text in options.items() if names.is_number(key) and text}
        named = [numbered.get(shown(key), key) for key in _items(values["accept"])]
        values["label"] = named if numbered else values["accept"]
    if not answer:  # A task that nobody has seen: its label is only a proposal.
        values["label"] = WITHHELD
    is_kept = answer in ("accept", "")
    return record._replace(values=values, left_out=None if is_kept else "rejected or ignored label")


def _is_label_studio(record: Record) -> bool:
    has_annotations = any(isinstance(record.values.get(key), list) for key in _ANNOTATIONS)
    return has_annotations and isinstance(record.values.get("data"), dict)


def _shared_leaves(records: Records) -> set[str]:
    """Returns the names that end several branches of a taxonomy, such as `Other`."""
    chosen = (answer for record in records for answer in _choices(record)[0].items())
    paths = {(field, path) for field, own in chosen for path in own}
    leaves = Counter((field, label_key(path[-1])) for field, path in paths)
    return {leaf for (_, leaf), branches in leaves.items() if branches > 1}


def _label_studio(record: Record, fields: list[str], shared: set[str]) -> Record:
    paths, left_out = _choices(record)
    chosen = {
        field: [" > ".join(path) if label_key(path[-1]) in shared else path[-1] for path in own]
        for field, own in paths.items()
    }
    data = record.values.get("data")
    values = {key: value for key, value in record.values.items() if key in ("id", "data")}
    values |= data if isinstance(data, dict) else {}
    values["label"] = next(iter(chosen.values()), WITHHELD)
    values |= dict.fromkeys(fields, WITHHELD) | chosen
    return record._replace(values=values, left_out=left_out)


def _choices(record: Record) -> tuple[dict[str, list[Choice]], str | None]:
    """Returns a task's choices for each field, and the reason if they cannot be used."""
    annotations = [a for key in _ANNOTATIONS for a in _objects(record.values.get(key))]
    done = [a for a in annotations if not (a.get("was_cancelled") or a.get("skipped"))]
    answers = [
        {
            shown(result.get("from_name")): sorted(picked)
            for result in _objects(annotation.get("result"))
            if (picked := _picked(result.get("value")))
        }
        for annotation in [a for a in done if a.get("ground_truth")] or done
    ]
    answers = [answer for answer in answers if answer] or [{}]
    if annotations and not done:
        return {}, "cancelled annotation"
    return answers[0], _CONFLICT if any(answer != answers[0] for answer in answers) else None


def _picked(value: Any) -> list[Choice]:
    value = value if isinstance(value, dict) else {}
    picked = value.get("choices") or value.get("taxonomy") or value.get("rating") or []
    choices = picked if isinstance(picked, list) else [picked]
    return [tuple(map(shown, c)) if isinstance(c, list) and c else (shown(c),) for c in choices]


def _responses(record: Record, column: str) -> list[tuple[Any, Any]]:
    """Returns the value and status of each response to a question in Argilla."""
    given, statuses = (_items(record.values.get(key)) for key in (column, f"{column}.status"))
    own = [(item.get("value"), item.get("status")) for item in _objects(given) if "user_id" in item]
    return own or list(zip(given, statuses, strict=False))


def _argilla(record: Record, column: str) -> Record:
    responses = _responses(record, column)
    submitted = [value for value, status in responses if status in ("submitted", None)]
    if responses and not submitted:
        return record._replace(left_out="discarded or draft response")
    label = submitted[0] if submitted else WITHHELD
    return _with(record, {column: label}, _CONFLICT if any(v != label for v in submitted) else None)


def _doccano(record: Record) -> Record:
    values = {key: value for key, value in record.values.items() if key != "Comments"}
    if isinstance(label := values.get("label"), str) and "#" in label:
        parts = label.split("#")
        values["label"] = parts if all(parts) else label  # C# is one label.
    elif label in ([], "[]", "", None):  # doccano also exports the texts that nobody has seen.
        values["label"] = WITHHELD
    return record._replace(values=values)


def _label_sleuth(record: Record) -> Record:
    """A row says whether its text is of one category. A no does not say which it is of."""
    is_yes = names.flag_value(shown(record.values.get("label")))
    label = record.values.get("category_name")
    return _with(record, {"label": label}, None if is_yes else '"False" for its category')


def _turns(record: Record) -> list[tuple[str, str]]:
    turns = []
    for turn in (turn for key in _CHATS for turn in _objects(record.values.get(key))):
        role = shown(turn.get("role") or turn.get("from")).casefold()
        content = turn.get("content") or turn.get("value") or turn.get("parts")
        parts = [shown(part.get("text")) for part in _objects(content)] or [shown(content)]
        turns.append((_ROLES.get(role, role), "\n".join(filter(None, parts))))
    return turns if any(role == "user" for role, _ in turns) else []


def _chat(record: Record, name: str, options: ReadOptions) -> Record:
    """The user's turn is the text, and the assistant's reply is the label."""
    turns = _turns(record) or [("user", "")]
    asked = [text for role, text in turns if role == "user"]
    reply = turns[-1][1] if turns[-1][0] == "assistant" else WITHHELD
    values: dict[str, Any] = {"last_turn": asked[-1], "all_turns": "\n".join(asked)}
    text, label = ("source", "target") if isinstance(options, PairOptions) else ("text", "label")
    if not options.text_column and not any(names.is_named(c, "text") for c in record.values):
        if asked[1:]:
            raise SanaError(
                f"{name} line {record.line} has {len(asked)} turns of the user; give "
                "--text-column last_turn or --text-column all_turns."
            )
        values = {text: asked[0]}
    has_label = any(names.suggests(column, "label") for column in record.values)
    return _with(record, values if has_label else values | {label: reply})
