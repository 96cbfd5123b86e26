"""A session's texts: their ids, their sample, their copies, and a search by word."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from sana.corpus.labels import UNLABELLED, Label, names_in
from sana.corpus.reading.row import Row
from sana.corpus.renaming import Renaming
from sana.corpus.splits import text_key
from sana.workbench.draft import Draft
from sana.workbench.errors import NotFoundError

# The sample has at most this many texts, and about 700,000 words. It bounds time and memory.
SAMPLE_TEXTS, _SAMPLE_BYTES, _READ_BYTES = 10_000, 4_000_000, 18_000
_TERM = re.compile(r'"([^"]+)"|(\S+)')
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W_{_UNSPACED}]"


class Texts:
    """`rows` are by id, in the order of the data. Their labels are in the draft, and not here."""

    def __init__(self, rows: Mapping[int, Row], multi_label: bool):
        self.rows, self.multi_label = rows, multi_label
        self.ids = np.fromiter(rows, np.int64)
        self.size = int(self.ids.max()) + 1  # Of an array by id.
        self.keys = np.zeros(self.size, np.uint64)
        self.keys[self.ids] = np.fromiter((text_key(row.text) for row in rows.values()), np.uint64)
        # A key is a hash, so any beginning of this order is a random sample.
        self.shuffled = self.ids[np.argsort(self.keys[self.ids], kind="stable")]
        self.sample = self._within_budget(self.shuffled[:SAMPLE_TEXTS], _SAMPLE_BYTES)
        votes = {vote for row in rows.values() if row.votes for vote in row.votes.values()}
        self.voted = {name for vote in votes for name in names_in(vote)}  # By weak sources.
        self._folded = [_folded(row.text) for row in rows.values()]
        self.containing = functools.lru_cache(4)(self._containing)

    def __len__(self) -> int:
        return len(self.ids)

    def require(self, ids: Iterable[int]) -> None:
        if (unknown := next((n for n in ids if n not in self.rows), None)) is not None:
            raise NotFoundError(f"There is no text {unknown}.")

    def flags(self, ids: Iterable[int]) -> np.ndarray:
        """Returns an array by id that is True for these."""
        found = np.zeros(self.size, bool)
        found[ids if isinstance(ids, np.ndarray) else np.fromiter(ids, np.int64)] = True
        return found

    def with_copies(self, ids: Iterable[int]) -> list[int]:
        """Adds the texts that differ from these only in case or spacing."""
        return self.ids[np.isin(self.keys[self.ids], self.keys[list(ids)])].tolist()

    def trained(self, draft: Draft) -> np.ndarray:
        """Returns the texts that a model learns from: the sample, and every labelled one."""
        return self.ids[(self.flags(self.sample) | self.flags(draft.labels))[self.ids]]

    def encoded(self, draft: Draft) -> np.ndarray:
        """Returns the texts to keep states of: the sample, and as many more labelled ones."""
        rest = self.shuffled[len(self.sample) :]
        labelled = rest[self.flags(draft.labels)[rest]][: SAMPLE_TEXTS // 3]
        return np.r_[self.sample, self._within_budget(labelled, _SAMPLE_BYTES // 3)]

    def next_draws(self, draft: Draft, count: int) -> list[int]:
        """Returns the next texts of the random draw. One that has another kind of label is too."""
        seen, found = {self.keys[n] for n, mark in draft.labels.items() if mark.drawn}, list[int]()
        for text in self.shuffled:
            if len(found) == count:
                break
            if self.keys[text] not in seen:
                seen.add(self.keys[text])
                found.append(int(text))
        return found

    def labelled_rows(self, draft: Draft, ids: np.ndarray) -> list[Row]:
        """Returns rows as training takes them, with the draft's labels and its classes' names."""
        renaming = Renaming(draft.renamed)

        @functools.cache
        def vote(label: Label) -> Label:
            label = renaming.label(label)
            if isinstance(label, str):
                return label if label in draft.classes else UNLABELLED
            return tuple(name for name in label if name in draft.classes)

        def labelled(text: int) -> Row:
            row, mark = self.rows[text], draft.labels.get(text)
            if row.votes:
                row = row._replace(votes={source: vote(v) for source, v in row.votes.items()})
            if mark is None:
                return row
            label = mark.names if self.multi_label else mark.names[0]
            return row._replace(label=label, drawn=mark.drawn, suggested=mark.suggested)

        return list(map(labelled, ids.tolist()))

    def _containing(self, query: str) -> np.ndarray:
        """Returns the texts with every word or "quoted phrase". A star stands for any ending."""
        places = list(range(len(self._folded)))
        for phrase, word in _TERM.findall(_folded(query)):
            term = (phrase or word).strip()
            stem = term.removesuffix("*") or term
            # The stem comes first in the expression, which lets the search skip ahead to it.
            pattern = re.escape(stem)
            pattern += f"(?<!{_LETTER}.{{{len(stem)}}})" * bool(re.match(_LETTER, stem))
            pattern += f"(?!{_LETTER})" * bool(re.match(_LETTER, term[-1:]))
            search = re.compile(pattern).search
            places = [place for place in places if search(self._folded[place])]
        return self.ids[places]

    def _within_budget(self, ids: np.ndarray, budget: int) -> np.ndarray:
        sizes = np.array([min(len(self.rows[n].text.encode()), _READ_BYTES) for n in ids], int)
        return ids[sizes.cumsum() <= budget]


def numbered(texts: Iterable[str], known: list[str]) -> tuple[list[int], list[tuple[int, str]]]:
    """Gives each text its id among the `known`, or a new one. It also returns the new texts."""
    free, ids, new = defaultdict(list), [], list[tuple[int, str]]()
    for number, text in reversed(list(enumerate(known))):
        free[text].append(number)
    for text in texts:
        if not free[text]:
            free[text].append(len(known) + len(new))
            new.append((free[text][0], text))
        ids.append(free[text].pop())
    return ids, new


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())
