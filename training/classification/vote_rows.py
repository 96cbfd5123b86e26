"""Keeps weak labels among a classifier's training rows.

`votes` is (rows, sources): a row of the table `answers`, or -1 where the source gave none.
`answers` is (distinct answers, classes), and the table `sources` has the sources' names.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sana.corpus.labels import UNLABELLED, label_key, names_in
from sana.corpus.reading.row import Votes
from sana.training.rows import Rows


def with_votes(rows: Rows, votes: Sequence[Votes | None], classes: list[str]) -> Rows:
    """Takes each row's votes. Rows that have no source are returned as they are."""
    sources = list({source: None for row in votes for source in row or ()})
    if not sources:
        return rows
    given = {vote for row in votes if row for vote in row.values()} - {UNLABELLED}
    answers = sorted(given, key=lambda answer: (names_in(answer), isinstance(answer, str)))
    keys = [label_key(name) for name in classes]

    def column(name: str) -> int:
        return classes.index(name) if name in classes else keys.index(label_key(name))

    number_of = {answer: number for number, answer in enumerate(answers)}
    numbers = np.full((len(votes), len(sources)), -1, np.int32)
    for place, row in enumerate(votes):
        if row:
            numbers[place] = [number_of.get(row.get(name, UNLABELLED), -1) for name in sources]
    table = np.zeros((len(answers), len(classes)), bool)
    for number, answer in enumerate(answers):
        table[number, [column(name) for name in names_in(answer)]] = True
    tables = {"answers": table, "sources": np.array([s.encode() for s in sources], object)}
    return replace(rows, per_row=rows.per_row | {"votes": numbers}, tables=rows.tables | tables)


class WeakLabels(NamedTuple):
    sources: list[str]
    votes: np.ndarray  # (texts, sources)
    answers: np.ndarray  # (distinct answers, classes)

    @classmethod
    def of(cls, rows: Rows, unlabelled: int) -> "WeakLabels | None":
        """Takes rows in training order, in which the `unlabelled` come first."""
        if "votes" not in rows.per_row:
            return None
        sources = [name.decode() for name in rows.tables["sources"]]
        votes = _moved_to_labelled_twins(rows.per_row["votes"], rows.per_row["key"], unlabelled)
        return cls(sources, votes, rows.tables["answers"])


def _moved_to_labelled_twins(votes: np.ndarray, keys: np.ndarray, unlabelled: int) -> np.ndarray:
    """A text that has a label may be judged, so votes for its copies must not teach it."""
    twins = np.flatnonzero(np.isin(keys[:unlabelled], keys[unlabelled:]))
    groups, of_group = np.unique(keys, return_inverse=True)[1], np.full_like(votes, -1)
    np.maximum.at(of_group, groups[twins], votes[twins])
    moved = np.where(votes < 0, of_group[groups], votes)
    moved[twins] = -1
    return moved
