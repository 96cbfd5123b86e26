"""Keeps weak labels among a classifier's training rows.

`votes` is (rows, sources): a row of the table `answers`, or -1 where the source gave none.
`answers` is (distinct answers, classes), and the table `sources` has the sources' names.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sana.core.errors import SanaError, quote_all
from sana.corpus.labels import UNLABELLED, names_in
from sana.corpus.reading.reader import Votes
from sana.training.rows import Rows


def with_votes(rows: Rows, votes: Sequence[Votes | None], classes: list[str]) -> Rows:
    """Takes each row's votes. Rows that have no source are returned as they are."""
    sources = list({source: None for row in votes for source in row or ()})
    if not sources:
        return rows
    given = {vote for row in votes if row for vote in row.values()} - {UNLABELLED}
    answers = sorted(given, key=lambda answer: (names_in(answer), isinstance(answer, str)))
    if unknown := {name for answer in answers for name in names_in(answer)} - set(classes):
        raise SanaError(
            f"The weak labels hold {quote_all(sorted(unknown))}, and the classes are "
            f"{quote_all(classes)}; correct those votes, or leave them blank."
        )
    number_of = {answer: number for number, answer in enumerate(answers)}
    numbers = np.full((len(votes), len(sources)), -1, np.int32)
    for place, row in enumerate(votes):
        if row:
            numbers[place] = [number_of.get(row.get(name, UNLABELLED), -1) for name in sources]
    table = np.zeros((len(answers), len(classes)), bool)
    for number, answer in enumerate(answers):
        table[number, [classes.index(name) for name in names_in(answer)]] = True
    tables = {"answers": table, "sources": np.array([s.encode() for s in sources], object)}
    return replace(rows, per_row=rows.per_row | {"votes": numbers}, tables=rows.tables | tables)
