"""An audit as a word list. Fed back unchanged, it lists the same entries as before."""

import re

from sana.analysis.audit.entries import GROUPS, Audit
from sana.analysis.audit.leanings import Leaning
from sana.core.errors import count, printable
from sana.corpus.lexicons.patterns import is_expression
from sana.corpus.lexicons.word_list import ALWAYS
from sana.corpus.reading.names import is_number
from sana.training.classification.entry_records import Record

_INTRODUCTION = """\
# Edit this list, and give it to --lexicon. A tab parts the cells.
# To drop an entry, delete its line. To take a suggestion, delete the "# " before it.
# To hide a word from the model, make its second cell: ignore
"""
_SMALLEST_WEIGHT = 0.01


def audit_list(audit: Audit) -> str:
    sides = audit.word_list.sides
    is_weighted = bool(audit.word_list.weights) and {s for s, _ in sides.values()} <= {"+", "-"}
    is_signed = any(side == "-" for side, _ in sides.values())
    binding, bound_entries = set(audit.word_list.binding), dict(audit.word_list.binding)

    def entry_line(entry: str, record: Record) -> str:
        first = sides.get(entry, ("+", _SMALLEST_WEIGHT))
        values = [
            (f"{side.strip('+')}{strength:.4g}" if is_weighted else _cell(side))
            + f"\t{ALWAYS}" * ((entry, side) in binding)
            for side, strength in (first, *audit.word_list.other_sides.get(entry, ()))
        ]
        tests = f", passed in {record.passed:,} of {record.tested:,}" * bool(record.tested)
        note = f"\t# {count(record.seen, 'text')}{tests}" if record.seen else ""
        return "\n".join(f"{_cell(entry)}\t{value}{note}" for value in values)

    def addition(leaning: Leaning) -> str:
        label = printable(leaning.label)
        is_reserved = label.lower() == "ignore" or (is_number(label) and not label.isdigit())
        value = _cell(f"class {label}" if is_reserved else label)
        if is_weighted:
            value = "-1" if is_signed and audit.signs[leaning.label] < 0 else "1"
        return _suggestion(leaning, value)

    sections = {"Unlisted words that the model leans on most": list(map(addition, audit.unlisted))}
    for field in audit.fields:
        title = f'Possible shortcuts, in lines that start with "{field.name}:"'
        sections[title] = [_suggestion(leaning, "ignore") for leaning in field.words]
    sections["Ignored"] = [f"{_cell(entry)}\tignore" for entry in audit.word_list.ignored]
    records = {entry: record for group in audit.groups.values() for entry, record in group.items()}
    bound = [entry_line(entry, records.get(entry, Record(0, 0, 0))) for entry in bound_entries]
    sections["Binding. Where two disagree, the first decides"] = bound
    for name, title in GROUPS.items():
        entries = audit.groups[name].items()
        sections[title] = [entry_line(*item) for item in entries if item[0] not in bound_entries]
    lines = [
        _INTRODUCTION,
        f"word\t{'weight' if is_weighted else 'category'}" + f"\t{ALWAYS}" * bool(binding),
    ]
    for title, own in sections.items():
        lines += [f"\n## {title}", *own] if own else []
    return "\n".join(lines) + "\n"


def _suggestion(leaning: Leaning, value: str) -> str:
    note = f"for {printable(leaning.label)}, in {count(leaning.texts, 'text')}"
    return f"# {_cell(leaning.word)}\t{value}\t# {note}"


def _cell(text: str) -> str:
    """The reader drops the leading space, which stops a spreadsheet from running a formula."""
    if is_expression(text):  # Its spaces count, and the reader keeps it whole.
        text = re.sub(
            r"[\x00-\x1f\x7f-\x9f]", lambda found: f"\\x{ord(found[0]):02x}", text.strip()
        )
        return '" ' + text.replace('"', '""') + '"'
    text = " ".join(printable(text).split())
    if re.fullmatch(r"\w[\w' -]*", text):
        return text
    # A # between spaces would start a comment. Without the second space, the words are the same.
    return '" ' + text.replace('"', '""').replace("# ", "#") + '"'
