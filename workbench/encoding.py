"""Encodes the texts in the background, in a growing sample, so that first answers come early."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from sana.core import events
from sana.core.disk import mark_used
from sana.workbench.background import Latest, listening
from sana.workbench.draft import Draft
from sana.workbench.errors import explained
from sana.workbench.models import Models
from sana.workbench.pool import Pool
from sana.workbench.texts import Texts

_FIRST_CHARACTERS, _GROWTH = 25_000, 3  # The first sample takes a few seconds on two cores.
_RETRY_SECONDS = 5
QUICKLY_ENCODED = 300  # Texts.


class Encoding:
    """`pool` is the latest. It reads the run's cache of states, and adds to it."""

    def __init__(
        self,
        texts: Texts,
        models: Models,
        cache: Path,
        has_answers: bool,
        on_pool: Callable[[], None],
        on_progress: Callable[[], None],
    ):
        self._texts, self._models, self._cache = texts, models, cache
        self._on_pool, self._on_progress = on_pool, on_progress
        cached = list(cache.glob("*/*.npz"))
        for path in cached:  # The first, small sample must not evict the rest.
            mark_used(path)
        self._starts_small = not (has_answers and cached)
        self.pool: Pool | None = None
        self.progress, self.error = (0, len(texts.sample)), ""
        self._thread = Latest(self._encode, self._fail)
        self.follow, self.close = self._thread.submit, self._thread.close

    def pool_for(self, draft: Draft) -> Pool | None:
        """Returns None while texts must first be encoded, or encoded again, for this draft."""
        pool = self.pool
        if not pool or pool.hiding != draft.hiding:
            return None
        lacks_some = pool.is_whole and (pool.places(self._texts.encoded(draft)) < 0).any()
        return None if lacks_some else pool

    def changed_texts(self, pool: Pool, draft: Draft) -> int:
        """Counts the texts of the pool whose words the draft may hide in another way."""
        changed = sorted({line.text for line in {*pool.hiding} ^ {*draft.hiding}})
        return len(np.unique(pool.hits(self._models.folded(changed)).texts))

    def build(self, ids: np.ndarray, draft: Draft) -> Pool:
        texts = [self._texts.rows[text].text for text in ids]
        return Pool.of(ids, texts, draft, self._models, self._cache)

    def _encode(self, draft: Draft) -> None:
        if (pool := self.pool_for(draft)) and pool.is_whole:
            self._report(len(pool.ids), len(pool.ids))
            return
        wanted, pool = self._texts.encoded(draft), self.pool
        order, done = self._labels_early(wanted, draft), 0
        lengths = np.cumsum([len(self._texts.rows[text].text) for text in wanted[order]])
        size = int(np.searchsorted(lengths, _FIRST_CHARACTERS)) + 2
        size = size if pool or self._starts_small else len(wanted)
        if pool and self.changed_texts(pool, draft) <= QUICKLY_ENCODED:
            size = len(wanted) if pool.is_whole else _GROWTH * len(pool.ids)
            done = min(len(pool.ids), len(wanted) - 1)
        while done < len(wanted):
            size = len(wanted) if 1.5 * size > len(wanted) else size
            was_cached = self._step(wanted[np.sort(order[:size])], draft, done, len(wanted))
            done, size = size, len(wanted) if was_cached else _GROWTH * size

    def _step(self, ids: np.ndarray, draft: Draft, done: int, total: int) -> bool:
        """Makes a pool of these texts, and says whether all their states were in the cache."""
        heard = []

        def hear(event: events.Event) -> None:
            self._thread.check(lambda newer: newer.hiding != draft.hiding)
            if event["kind"] == "progress":
                heard.append(event)
                self._report(min(len(ids) - event["total"] + event["done"], total - 1), total)

        self._report(done, total)
        with listening(hear):
            pool = replace(self.build(ids, draft), is_whole=len(ids) == total)
        _ = pool.directions  # A search should not have to wait for them.
        self.pool = pool
        self._report(len(ids), total)
        self._on_pool()
        self._thread.check(lambda newer: newer.hiding != draft.hiding)
        return not heard

    def _labels_early(self, ids: np.ndarray, draft: Draft) -> np.ndarray:
        """Labelled and unlabelled texts take turns, so that a small sample has both.

        It returns places in `ids`.
        """
        is_labelled = self._texts.flags(draft.labels)[ids]
        turns = np.where(is_labelled, is_labelled.cumsum(), (~is_labelled).cumsum())
        return np.argsort(turns, kind="stable")

    def _report(self, done: int, total: int) -> None:
        if (self.progress, self.error) != ((done, total), ""):
            self.progress, self.error = (done, total), ""
            self._on_progress()

    def _fail(self, draft: Draft, error: Exception) -> None:
        """A full disk may have room again soon."""
        self.error = explained(error)
        self._on_progress()
        if isinstance(error, OSError):
            self._thread.check(pause=_RETRY_SECONDS)
            self._thread.submit(draft, unless_waiting=True)
