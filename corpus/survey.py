"""One pass over labelled data: its classes, duplicates and digest, without keeping the texts."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from sana.core.errors import SanaError, quote
from sana.corpus.labels import UNLABELLED, group_spellings, names_in
from sana.corpus.reading.limits import MAX_CLASSES
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.row import Row
from sana.corpus.renaming import UNCHANGED, Renaming
from sana.corpus.splits import hard_keys, text_key
from sana.corpus.votes import VoteTally


@dataclass(frozen=True)
class Survey:
    source: str
    rows: int  # Those with a label.
    unlabelled: int
    multi_label: bool
    pairs: bool  # Pairs have no classes.
    labels: dict[str, int]  # Rows in each class.
    spellings: dict[str, list[str]]  # Each class as it was typed.
    first_lines: dict[str, int]
    keys_by_class: dict[str, set[int]]  # Texts with no label are under "".
    lines_by_key: dict[int, int]
    rationale_rows: int
    skipped: list[dict[str, Any]]
    notices: list[str]
    digest: str
    hard_keys: set[int] = field(default_factory=set)  # Labelled texts that `suggest` chose.
    votes: VoteTally = field(default_factory=VoteTally)
    former_names: set[str] = field(default_factory=set)  # With a renaming: every name before it.

    @property
    def class_of_spelling(self) -> dict[str, str]:
        return {typed: name for name, group in self.spellings.items() for typed in group}


def survey(
    reader: Reader, keep: Callable[[Row], object] = lambda _: None, renaming: Renaming = UNCHANGED
) -> Survey:
    """Reads every row, and hands each to `keep`."""
    counts: Counter[str] = Counter()
    keys: dict[str, set[int]] = defaultdict(set)
    first_lines: dict[str, int] = {}
    lines_by_key: dict[int, int] = {}
    rows, unlabelled, rationale_rows, multi_label = 0, 0, 0, False
    content, votes = hashlib.sha256(), VoteTally()
    picked, former_names = list[Row](), set[str]()
    for row in reader:
        if renaming:
            former_names.update(*map(names_in, [row.label, *(row.votes or {}).values()]))
            row = renaming.row(row)
        if row.drawn or row.suggested:
            picked.append(row)
        keep(row)
        votes.add(row, f"{reader.source} line")
        is_labelled = row.label != UNLABELLED
        rows, unlabelled = rows + is_labelled, unlabelled + (not is_labelled)
        multi_label |= isinstance(row.label, tuple)
        key = text_key(row.text)
        classes = () if reader.pairs else names_in(row.label)
        for name in classes:
            counts[name] += 1
            first_lines.setdefault(name, row.line)
        for name in classes or ("",) * is_labelled:
            keys[name].add(key)
        if len(counts) > MAX_CLASSES:
            raise SanaError(
                f"{reader.source} line {row.line}: {quote(row.label)} takes the labels past the "
                f"limit of {MAX_CLASSES:,} classes; check --label-column, or give --task seq2seq "
                "if the labels are texts to write."
            )
        lines_by_key.setdefault(key, row.line)
        rationale_rows += bool(row.rationale)
        content.update(repr((row.id, row.line, row.label, row.rationale, len(row.text))).encode())
        content.update(f"{row.text}{row.extras() or ''}".encode())
    spellings = dict(sorted(group_spellings(counts).items()))
    return Survey(
        source=reader.source,
        rows=rows,
        unlabelled=unlabelled,
        multi_label=multi_label or votes.multi_label,
        pairs=reader.pairs,
        labels={name: sum(counts[s] for s in group) for name, group in spellings.items()},
        spellings=spellings,
        first_lines={name: min(first_lines[s] for s in group) for name, group in spellings.items()},
        keys_by_class={
            name: set().union(*(keys[s] for s in group)) for name, group in spellings.items()
        }
        | ({"": keys[""]} if "" in keys else {}),
        lines_by_key=lines_by_key,
        rationale_rows=rationale_rows,
        skipped=reader.skipped,
        notices=reader.notices,
        digest=content.hexdigest()[:24],
        hard_keys=hard_keys(picked),
        votes=votes,
        former_names=former_names,
    )
