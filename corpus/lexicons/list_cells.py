"""What a cell of a word list can be: the name of a column, a weight or a tick."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from sana.core.errors import SanaError, quote
from sana.corpus.lexicons.word_list import IGNORE
from sana.corpus.reading import names

Role = Literal["entry", "category", "weight", "other"]
# Where two columns have one role, the name that comes first here wins.
_NAMES: dict[Role, str] = {
    "entry": "word term phrase keyword keyphrase entry token ngram unigram bigram lemma stem "
    "hashtag pattern expression dicterm cue feature emoji text wort wörter begriff mot terme "
    "palabra término parola palavra woord kelime слово слова 词 词语 关键词 単語",
    "category": "category class classes label topic intent emotion sentiment polarity "
    "target group side type tag kategorie klasse catégorie classe categoría categoria clase "
    "kategori категория класс 类别",
    "weight": "weight score valence intensity strength association value coef coefficient "
    "importance flag gewicht poids peso вес 权重",
    "other": "id index no rank pos note comment source example definition description language "
    "count freq frequency date author",
}
_ROLES: dict[str, tuple[Role, int]] = {
    spelling: (role, rank)
    for role, listed in _NAMES.items()
    for rank, name in enumerate(listed.split())
    for spelling in (name, f"{name}s", re.sub("y$", "ies", name))
}
TICKS = dict.fromkeys(["x", "✓", "✔", "yes", "y", "true"], 1.0)
TICKS |= dict.fromkeys(["-", "no", "n", "false"], 0.0)


def role_of(name: str, loosely: bool = False) -> Role | None:
    """Says what a column of this name holds. `loosely` also takes `seed_word` or `Class name`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:60]).casefold())
    keys = ["".join(words)]
    if loosely and len(words) == 2:
        is_label_id = words[1] == "id" and role_of(words[0]) == "category"
        keys.append(words[0] if is_label_id or words[1] == "name" else words[1])
    return next((_ROLES[key][0] for key in keys if key in _ROLES), None)


def rank_of(name: str) -> int:
    return _ROLES.get(name.casefold(), ("", len(_ROLES)))[1]


def is_weight(cell: str) -> bool:
    return len(cell) < 40 and names.is_number(cell.replace("−", "-"))


def is_amount(cell: str) -> bool:
    return is_weight(cell) or cell.casefold() in TICKS


def holds_amounts(column: Iterable[str]) -> bool:
    """Most cells decide, so that a mistyped one is reported where it is read."""
    cells = [cell for cell in column if cell and cell.casefold() != IGNORE]
    return 2 * sum(map(is_amount, cells)) > len(cells)


def repeats(cells: Collection[str]) -> bool:
    return 0 < 2 * len({cell.casefold() for cell in cells}) <= len(cells)


def as_marks(column: Sequence[str], name: str) -> list[str]:
    """Returns a category's column with 0 for each no, and 1 for each other kind of tick.

    A tick may be the column's name, or the year of adding. A negative year is one of removal.
    """
    if all(re.fullmatch(r"0?|-?(19|20)\d\d", cell) for cell in column):
        return ["1" if cell.startswith(("1", "2")) else "0" for cell in column]
    cells = ["1" if cell.casefold() == name.casefold() else cell for cell in column]
    return ["0" if not c or (is_amount(c) and not read_weight(c, name)) else c for c in cells]


def read_weight(cell: str, place: str) -> float:
    """A tick weighs 1."""
    weight = TICKS.get(cell.casefold(), math.nan)
    if is_weight(cell):
        weight = float(cell.replace(",", ".").replace("−", "-"))
    if not math.isfinite(weight):
        raise SanaError(
            f"{place}: the weight {quote(cell)} is not a number; correct it, or put quotation "
            "marks around a phrase that holds the delimiter."
        )
    return weight


def whole_numbers(cells: Collection[str]) -> list[int]:
    """Returns the cells as numbers if all are whole and none is negative, and else nothing."""
    matches = [re.fullmatch(r"(\d{1,9})(?:[.,]0{1,2})?", cell) for cell in cells]
    return [int(match[1]) for match in matches if match] if all(matches) else []
