"""Reads a bilingual glossary: a source phrase, its translation and an optional weight a line."""

from pathlib import Path

from sana.core.errors import SanaError, quote
from sana.corpus.lexicons.list_cells import read_weight
from sana.corpus.lexicons.list_file import ListSource, read_rows
from sana.corpus.reading import names
from sana.corpus.reading.table import Notify

Glossary = dict[tuple[str, str], float]  # Each pair as typed, and its weight in (0, 1].


def load_glossary(source: str | ListSource, notify: Notify) -> Glossary:
    """Further cells that are no number, such as notes, are left out."""
    if (lexicon := str(source)) == "none":
        return {}
    if not (path := Path(lexicon)).is_file():
        raise SanaError(
            f"--lexicon {quote(lexicon, 300)} is not a file; --task seq2seq takes a glossary, with "
            "a source word and its translation on each line, or none."
        )
    lines, glossary = read_rows(ListSource.of(source), notify), dict[tuple[str, str], float]()
    for index, (number, cells) in enumerate(lines):
        if len(cells) == 1 and len(cells[0].split()) == 2:
            cells = cells[0].split()
        if len(cells) < 2:
            raise SanaError(
                f"{path} line {number}: {quote(cells[0])} has no translation; write the source "
                "word, a tab or comma, and its translation."
            )
        if index == 0 and names.is_side(cells[0], "source") and names.is_side(cells[1], "target"):
            continue
        is_weighted = len(cells) > 2 and names.is_number(cells[2])
        weight = read_weight(cells[2], f"{path} line {number}") if is_weighted else 1.0
        if weight > glossary.get((cells[0], cells[1]), 0):
            glossary[cells[0], cells[1]] = weight
    if not glossary:
        raise SanaError(f"{path} has no pairs; put a word and its translation on each line.")
    scale = max(1.0, *glossary.values())
    return {pair: weight / scale for pair, weight in glossary.items()}
