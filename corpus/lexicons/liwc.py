"""Reads a dictionary in LIWC's .dic form: numbered categories between two "%", then entries."""

import re
from pathlib import Path

from sana.core.errors import SanaError, count, quote
from sana.corpus.lexicons.word_list import Entry
from sana.corpus.reading.table import Notify

_CATEGORY = re.compile(r"(\d+)\s+([^(\t]+).*")  # A description in brackets may follow.


def is_liwc(lines: list[str]) -> bool:
    filled = (line.strip() for line in lines if line.strip())
    return next(filled, "") == "%" and bool(_CATEGORY.fullmatch(next(filled, "")))


def liwc_entries(lines: list[str], path: Path, notify: Notify) -> list[Entry]:
    categories, entries, conditional, marks = dict[str, str](), [], [], 0
    for number, line in enumerate(map(str.strip, lines), 1):
        if line in ("", "%"):
            marks += bool(line)
        elif marks == 1:
            if not (match := _CATEGORY.fullmatch(line)):
                raise SanaError(
                    f"{path} line {number}: {quote(line)} is not a number and a category; correct "
                    'it, or end the categories with a line "%".'
                )
            categories[match[1].lstrip("0")] = match[2].strip()
        elif re.search(r"[(<]\w[\w ]*[)>]", line):  # As in "kind <of>131/125".
            conditional.append(number)
        else:
            text, codes = _entry_and_codes(line)
            if not codes or any(code.lstrip("0") not in categories for code in codes):
                raise SanaError(
                    f"{path} line {number}: {quote(line)} does not end in the numbers of "
                    'categories; use those listed between the two "%" lines.'
                )
            entries += [Entry(text, categories[code.lstrip("0")]) for code in codes]
    if conditional:
        notify(
            f"{path}: left out {count(len(conditional), 'line')} whose category depends on nearby "
            f"words, such as line {conditional[0]}; list those as phrases."
        )
    return entries


def _entry_and_codes(line: str) -> tuple[str, list[str]]:
    text, tab, rest = line.partition("\t")
    if tab:
        return text.strip(), rest.replace(",", " ").split()
    words, codes = line.split(), []
    while len(words) > 1 and words[-1].isdigit():
        codes.append(words.pop())
    return " ".join(words), codes[::-1]
