"""Lists that are neither tables nor documents: LIWC, MPQA's name=value, and outlines."""

import re

from sana.core.errors import SanaError, count, quote
from sana.corpus.lexicons.list_columns import ColumnReader
from sana.corpus.lexicons.list_documents import document_entries
from sana.corpus.lexicons.word_list import Entry

_CATEGORY = re.compile(r"(\d+)\s+([^(\t]+).*")  # A description in brackets may follow.
_FIELD = re.compile(r"(?<!\S)(?:prior)?([a-z]+)\d?=(\S+)")  # As in word1=gain.
_ITEM = re.compile(r"(\s*(?:[-*•+]|\d+[.)]) +|\s+)(.*)")
_WORDSTAT_WEIGHT = re.compile(r" \((\d+(?:\.\d+)?)\)$")


def dictionary_entries(lines: list[str], reader: ColumnReader) -> list[Entry] | None:
    """Returns None if the lines are in none of these forms."""
    filled = [line.rstrip() for line in lines if line.strip()]
    if filled[1:] and filled[0].strip() == "%" and _CATEGORY.fullmatch(filled[1].strip()):
        return _liwc(lines, reader)
    if filled and all(len(_FIELD.findall(line)) > 1 for line in filled):
        return document_entries([dict(_FIELD.findall(line)) for line in filled], reader)
    return _outline(filled, reader)


def _outline(lines: list[str], reader: ColumnReader) -> list[Entry] | None:
    """Reads entries that are indented, bulleted or numbered, or follow a line such as `[spam]`."""
    depths = [len(line) - len(line.lstrip()) for line in lines]
    entries, category, is_section = list[Entry](), "", False
    for line, depth, next_depth in zip(lines, depths, [*depths[1:], 0], strict=False):
        item, name = _ITEM.fullmatch(line), line.strip("#*_[]: ")
        if re.search(r"\S\t|: \S|^\s.*:|[,;|]\s*\S|[{}]", line) and (item or is_section or entries):
            return None  # A table, YAML or JSON.
        is_marked = line.startswith(("[", "**")) or line.endswith(":")
        if not item and (is_marked or not is_section):
            category, is_section = name, is_marked and reader.is_class(name)
        elif next_depth <= depth or not item:  # Otherwise it heads a subcategory.
            text, *weight = _WORDSTAT_WEIGHT.split(item[2].strip('`"') if item else line)
            text = text.replace("_", " ") if weight else text
            entries.append(Entry(text, category, float(weight[0]) if weight else 1.0))
    categories = {entry.category for entry in entries}
    has_headings = "" not in categories and (len(categories) > 1 or reader.is_class(category))
    is_bare = len(entries) == len(lines) > 0 and lines[0][0] not in "- \t"  # YAML reads the rest.
    if not (has_headings or is_bare) or 2 * len(entries) < len(lines):
        return None
    if (others := len(lines) - len(entries) - len(categories)) > 0:
        reader.note(f"left out {count(others, 'line')} of titles, remarks or subcategories.")
    return entries


def _liwc(lines: list[str], reader: ColumnReader) -> list[Entry]:
    """Reads numbered categories between two "%", and then entries with their numbers."""
    categories, entries, conditional, marks = dict[str, str](), [], [], 0
    for number, line in enumerate(map(str.strip, lines), 1):
        if line in ("", "%"):
            marks += bool(line)
        elif marks == 1:
            if not (match := _CATEGORY.fullmatch(line)):
                raise SanaError(
                    f"{reader.path} line {number}: {quote(line)} is not a number and a category; "
                    'correct it, or end the categories with a line "%".'
                )
            categories[match[1].lstrip("0")] = match[2].strip()
        elif re.search(r"[(<]\w[\w ]*[)>]", line):  # As in "kind <of>131/125".
            conditional.append(number)
        else:
            text, *rest = re.split(r"\t" if "\t" in line else r" (?=[\d ]+$)", line, maxsplit=1)
            codes = "".join(rest).replace(",", " ").split()
            if not codes or any(code.lstrip("0") not in categories for code in codes):
                raise SanaError(
                    f"{reader.path} line {number}: {quote(line)} does not end in the numbers of "
                    'categories; use those listed between the two "%" lines.'
                )
            entries += [Entry(text.strip(), categories[code.lstrip("0")]) for code in codes]
    if conditional:
        reader.note(
            f"left out {count(len(conditional), 'line')} whose category depends on nearby "
            f"words, such as line {conditional[0]}; list those as phrases."
        )
    return entries
