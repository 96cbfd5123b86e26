"""Renames and merges classes, wherever a class is named.

`data.renamed` takes every former name to today's. No name is on both of its sides, so it can be
applied twice, and files may hold old names, new ones or both.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TypeVar

from sana.core.errors import BadInputError, quote
from sana.corpus.labels import Label, label_key
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.row import Row

Value = TypeVar("Value")
Renames = str | Iterable[str] | Mapping  # "OLD=NEW", several of those, or {old: new}.


class Renaming:
    """Gives names in any spelling their new ones.

    >>> Renaming({"fees": "billing", "refunds": "billing"}).label(("Fees", "legal", "refunds"))
    ('billing', 'legal')
    """

    def __init__(self, table: Mapping[str, str] | None = None):
        self.table = dict(table or {})
        spelled = {label_key(new): new for new in self.table.values()}
        moved = {label_key(old): spelled[label_key(new)] for old, new in self.table.items()}
        self._new_names = spelled | moved

    def __bool__(self) -> bool:
        return bool(self.table)

    def name(self, name: str) -> str:
        return self._new_names.get(label_key(name), name) if self.table and name else name

    def moves(self, name: str) -> bool:
        """Says whether a name gets more than another spelling."""
        return label_key(self.name(name)) != label_key(name)

    def names(self, names: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(map(self.name, names)))

    def label(self, label: Label) -> Label:
        return self.name(label) if isinstance(label, str) else tuple(sorted(self.names(label)))

    def row(self, row: Row) -> Row:
        if not self.table:
            return row
        votes = row.votes and {source: self.label(vote) for source, vote in row.votes.items()}
        return row._replace(label=self.label(row.label), votes=votes)

    def word_list(self, word_list: WordList) -> WordList:
        return word_list.renamed(self.name) if self.table else word_list

    def grouped(self, by_class: Mapping[str, Value]) -> dict[str, list[Value]]:
        """Returns each new name's values. A merged class has several."""
        groups = defaultdict(list)
        for name, value in by_class.items():
            groups[self.name(name)].append(value)
        return dict(groups)

    def descriptions(self, by_class: Mapping[str, str]) -> dict[str, str]:
        groups = self.grouped(by_class).items()
        return {name: "; ".join(dict.fromkeys(filter(None, lines))) for name, lines in groups}

    def then(self, later: "Renaming") -> "Renaming":
        """Returns one renaming that does this one and then `later`."""
        own = set(map(label_key, self.table))
        table = {old: later.name(new) for old, new in self.table.items()}
        table |= {old: new for old, new in later.table.items() if label_key(old) not in own}
        return Renaming({old: new for old, new in table.items() if old != new})


UNCHANGED = Renaming()


def parse_renames(given: Renames | None) -> dict[str, str]:
    """Returns the new name of each old one."""
    if isinstance(given, Mapping):
        items = [[str(old), "" if new is None else str(new)] for old, new in given.items()]
    else:
        texts = [given] if isinstance(given, str) else given or ()
        items = [str(text).split("=") for text in texts]
    table: dict[str, str] = {}
    for item in items:
        if len(item) != 2 or not all(map(str.strip, item)):
            raise BadInputError(
                f"--rename {quote('='.join(item))} is not OLD=NEW; give the flag once for each "
                'class. For a name that holds "=", use --set data.renamed.'
            )
        old, new = map(str.strip, item)
        if table.setdefault(old, new) != new:
            raise _two_new_names(old, table[old], new)
    return table


def chained(earlier: Mapping[str, str], later: Mapping[str, str]) -> dict[str, str]:
    """Returns `data.renamed` after more renames. Raises if a name could mean two classes."""
    before, step = Renaming(earlier), Renaming(later)
    for old, new in later.items():
        if label_key(step.name(old)) != label_key(new):
            raise _two_new_names(old, new, step.name(old))
        if step.moves(new):
            raise BadInputError(
                f"{quote(old)} is renamed to {quote(new)}, and {quote(new)} to "
                f"{quote(step.name(new))}, so a label {quote(new)} could mean either class. Give "
                "each class a name that no other had; to merge classes, give them the same one."
            )
        today = before.name(old)
        if before.moves(old) and label_key(step.name(today)) != label_key(new):
            raise BadInputError(
                f"{quote(old)} was renamed to {quote(today)} in an earlier version; rename "
                f"{quote(today)} instead."
            )
    whole = before.then(step)
    if taken := next((new for new in later.values() if whole.moves(new)), None):
        raise BadInputError(
            f"{quote(taken)} is a former name of {quote(whole.name(taken))}, and your files may "
            "still use it so. Choose another name, or once every file has today's names, free it "
            "with --set data.renamed={}."
        )
    return whole.table


def _two_new_names(old: str, first: str, second: str) -> BadInputError:
    return BadInputError(
        f"{quote(old)} is renamed to both {quote(first)} and {quote(second)}; keep one. To split "
        "a class, label its texts again."
    )
