"""Lists that are neither tables nor documents: LIWC, MPQA, and entries under headings."""

import re
from pathlib import Path

from sana.core.errors import SanaError, count, quote
from sana.corpus.lexicons.word_list import Entry
from sana.corpus.reading.table import Notify

_CATEGORY = re.compile(r"(\d+)\s+([^(\t]+).*")  # A description in brackets may follow.
_MPQA = re.compile(r"type=\S+ .*?\bword1=(\S+) .*\bpriorpolarity=(\S+)")
_ITEM = re.compile(r"(\s*(?:[-*•+]|\d+[.)]) +|\s+)(.*)")
_WORDSTAT_WEIGHT = re.compile(r" \((\d+(?:\.\d+)?)\)$")


def dictionary_entries(lines: list[str], path: Path, notify: Notify) -> list[Entry] | None:
    """Returns None if the lines are in none of these forms."""
    filled = [line.rstrip() for line in lines if line.strip()]
    if filled[1:] and filled[0].strip() == "%" and _CATEGORY.fullmatch(filled[1].strip()):
        return _liwc(lines, path, notify)
    if (clues := list(filter(None, map(_MPQA.match, filled)))) and len(clues) == len(filled):
        return [Entry(clue[1], clue[2]) for clue in clues]
    return _outline(filled, path, notify)


def _outline(lines: list[str], path: Path, notify: Notify) -> list[Entry] | None:
    """Reads entries that are indented, bulleted or numbered under the names of their categories."""
    entries, category, depths = [], "", [len(line) - len(line.lstrip()) for line in lines]
    for line, depth, next_depth in zip(lines, depths, [*depths[1:], 0], strict=False):
        if re.search(r"\S\t|: \S|^\s.*[:,;|]|[{}]", line):  # A table, YAML or JSON.
            return None
        if not (item := _ITEM.fullmatch(line)):
            category = line.strip("#*_[]: ")
        elif next_depth <= depth:  # Otherwise it heads a subcategory.
            text, *weight = _WORDSTAT_WEIGHT.split(item[2].strip('`"'))
            text = text.replace("_", " ") if weight else text
            entries.append(Entry(text, category, float(weight[0]) if weight else 1.0))
    categories = {entry.category for entry in entries}
    if "" in categories or len(categories) < 2 or 2 * len(entries) < len(lines):
        return None
    if others := len(lines) - len(entries) - len(categories):
        notify(f"{path}: left out {count(others, 'line')} of titles, remarks or subcategories.")
    return entries


def _liwc(lines: list[str], path: Path, notify: Notify) -> list[Entry]:
    """Reads numbered categories between two "%", and then entries with their numbers."""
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
            text, *rest = re.split(r"\t" if "\t" in line else r" (?=[\d ]+$)", line, maxsplit=1)
            codes = "".join(rest).replace(",", " ").split()
            if not codes or any(code.lstrip("0") not in categories for code in codes):
                raise SanaError(
                    f"{path} line {number}: {quote(line)} does not end in the numbers of "
                    'categories; use those listed between the two "%" lines.'
                )
            entries += [Entry(text.strip(), categories[code.lstrip("0")]) for code in codes]
    if conditional:
        notify(
            f"{path}: left out {count(len(conditional), 'line')} whose category depends on nearby "
            f"words, such as line {conditional[0]}; list those as phrases."
        )
    return entries
