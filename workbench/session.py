"""A person's work on one run. Every method takes and gives plain JSON values, from any thread.

with open_session("texts.csv", "run") as session:
    session.edit({"kind": "add_class", "name": "spam"})
    session.texts({"q": "prize"})
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from sana.core.errors import SanaError
from sana.corpus.reading.source_names import Source
from sana.workbench import overview, requests
from sana.workbench.background import listening
from sana.workbench.cards import Cards, Json
from sana.workbench.edits import SetEntry
from sana.workbench.entries import EntryQuery, TypedEntry, entry_list, entry_matches, require_words
from sana.workbench.errors import ConflictError
from sana.workbench.export import Export, export, renames_since
from sana.workbench.fitter import Fitter
from sana.workbench.journal import Change, Revision
from sana.workbench.models import Models
from sana.workbench.opening import Opened, Options, opened
from sana.workbench.pool import Pool
from sana.workbench.publishing import Publisher
from sana.workbench.quality import quality_report
from sana.workbench.queues import Queues
from sana.workbench.requests import parsed
from sana.workbench.search import LabelSearch, Search, Searcher

Given = Mapping[str, Any]
_SHOWN_FLIPS = 20


@contextmanager
def open_session(data: Source, out: str | Path, **options: Any) -> Iterator["Session"]:
    """Takes the fields of `Options`."""
    with opened(data, out, Options(**options)) as parts, closing(Session(parts)) as session:
        yield session


class Session:
    def __init__(self, parts: Opened):
        self._run, self._source, self._texts, self._settings, self._journal = parts
        self.on_change: Callable[[], object] = lambda: None  # Called whenever `tick` has risen.
        self.tick, self._ticks = 0, count(1)
        self._editing, self._exporting = threading.Lock(), threading.Lock()
        self._models = Models(self._settings)
        self._queues = Queues(self._texts, self._models)
        self._publisher = Publisher(self._run, self._journal.log, self._tell)
        self._fitter = Fitter(self._texts, self._models, self._journal, self._run, self._tell)
        self._fitter.follow()

    def close(self) -> None:
        self._publisher.close()
        self._fitter.close()

    def edit(self, given: Given) -> Json:
        """Returns once the edit is on the disk. The model follows in the background."""
        edit, journal = parsed(requests.AnyEdit, given), self._journal
        with self._editing:
            if edit.key and (made := journal.log.with_key(edit.key)):
                return {"revision": made.revision, "summary": made.summary, "state": self.state()}
            change = self._change(edit)
            # An undo must take its edit off the stack, whatever is left of that edit.
            if change.draft != journal.head.draft or isinstance(
                edit, requests.Undo | requests.Redo
            ):
                journal.keep(change, edit.key)
                self._fitter.follow()
                self._tell()
            revision = journal.head.number
        return {"revision": revision, "summary": change.summary, "state": self.state()}

    def state(self) -> Json:
        tick, head, shown = self.tick, self._journal.head, self._fitter.shown
        encoding, draft = self._fitter.encoding, head.draft
        settings, voted = self._settings, self._texts.voted
        other, unexplained = settings.other_class(draft), settings.unexplained(draft, voted)
        return {
            "tick": tick,
            "revision": head.number,
            "run": str(self._run.path),
            "data": Path(self._source).name,
            "multi_label": self._texts.multi_label,
            "texts": len(self._texts),
            "labelled": len(draft.labels),
            "encoding": dict(zip(("done", "total"), encoding.progress, strict=True)),
            "sample": len(encoded.ids) if (encoded := shown.answers or encoding.pool) else 0,
            "model": overview.model_status(head, shown, encoding, settings.obstacle(draft, voted)),
            "classes": overview.class_list(draft, shown, other, unexplained),
            "effect": shown.effect and shown.effect.to_json(),
            "can_undo": self._journal.can_undo,
            "can_redo": self._journal.can_redo,
            "publishing": self._publisher.to_json(),
        }

    def texts(self, given: Given) -> Json:
        search, (searcher, cards) = parsed(Search, given), self._views()
        found = searcher.found(search)
        shown = found if search.ids else found[search.offset : search.offset + search.limit]
        page = {"total": len(found), "offset": search.offset, "texts": cards.of(shown.tolist())}
        return page | _answers_for(cards)

    def text(self, given: Given) -> Json:
        """A text outside the sample is encoded for the occasion."""
        wanted, cards = parsed(requests.OneText, given), self._views()[1]
        self._texts.require([wanted.id])
        text = self._texts.rows[wanted.id].text
        if cards.answers and cards.answers.model and wanted.id not in cards.answers.names:
            cards = self._afresh(cards, wanted.id, text)
        [card] = cards.written([text], [wanted.id], wanted.toward, top=len(cards.draft.classes))
        return {"text": card} | _answers_for(cards)

    def what_if(self, given: Given) -> Json:
        asked, unused_id = parsed(requests.WhatIf, given), self._texts.size
        cards = self._afresh(self._views()[1], unused_id, asked.rest)
        [card] = cards.written([asked.rest], [unused_id], asked.toward)
        return {"text": card | {"id": None}} | _answers_for(cards)

    def entries(self, given: Given) -> Json:
        searcher, cards = self._views()
        found = entry_list(parsed(EntryQuery, given), searcher, self._fitter.shown.tested)
        return found | _answers_for(cards)

    def matches(self, given: Given) -> Json:
        return entry_matches(parsed(TypedEntry, given), *self._views(), self._fitter.shown.tested)

    def preview(self, given: Given) -> Json:
        """Says what an edit would flip, and keeps nothing."""
        head = self._journal.head
        draft = self._change(parsed(requests.AnyEdit, given)).draft
        answers, effect = self._fitter.preview(head, Revision(head.number, draft))
        cards = Cards(self._texts, self._models, draft, answers, effect)
        telling = [*dict.fromkeys([*effect.broke, *effect.fixed, *effect.flips])]
        return effect.to_json() | {"texts": cards.of(telling[:_SHOWN_FLIPS])} | _answers_for(cards)

    def suggestions(self, given: Given) -> Json:
        cards, limit = self._views()[1], parsed(requests.Some, given).limit
        is_stale = _answers_for(cards)["answers_for"] != self._journal.head.number
        return self._queues.all(cards, self._fitter.shown.held_out, limit, is_stale)

    def random(self, given: Given) -> Json:
        return self._queues.random(self._views()[1], parsed(requests.Some, given).limit)

    def quality(self) -> Json:
        return quality_report(self._journal.head, self._texts, self._journal.log.notes("quality"))

    def history(self, given: Given) -> Json:
        return overview.history(self._journal, parsed(requests.HistoryPage, given))

    def export(self) -> Json:
        made = self._export(self._trainable_head())
        about = {"revision": made.revision, "folder": str(made.folder), "files": made.files}
        return about | {"command": made.command(self._run)}

    def publish(self, given: Given) -> Json:
        """Starts to publish the present draft. `state` follows it."""
        head, force = self._trainable_head(), parsed(requests.Publish, given).force
        self._fitter.rest()  # Publishing has a process of its own.
        self._publisher.start(head.number, lambda: self._export(head), force)
        return {"state": self.state()}

    def _change(self, edit: Any) -> Change:
        journal, draft = self._journal, self._journal.head.draft
        if isinstance(edit, requests.Undo | requests.Redo | requests.Return):
            return edit.change(journal)
        if isinstance(edit, LabelSearch):
            edited = edit.apply_to(self._views()[0].found(edit.search), draft, self._texts)
        else:
            edited = edit.apply(draft, self._texts)
        if isinstance(edit, SetEntry):
            require_words(edit.phrase, self._models)
        return Change(edit.kind, edited[1], edited[0])

    def _views(self) -> tuple[Searcher, Cards]:
        """Both see one moment of the session."""
        shown, pool = self._fitter.shown, self._fitter.encoding.pool
        known, found = (
            (self._texts, self._models, self._journal.head.draft),
            (shown.answers, shown.effect),
        )
        return Searcher(*known, pool, *found), Cards(*known, *found)

    def _afresh(self, cards: Cards, number: int, text: str) -> Cards:
        """Encodes one text, and answers it with the model that gave the other answers."""
        if not (answers := cards.answers) or not answers.model:
            raise ConflictError("There is no model to ask yet.")
        with listening():
            pool = Pool.of(np.array([number]), [text], answers.revision.draft, self._models, None)
        found = answers.model._replace(pool=pool).answers(answers.revision)
        return Cards(self._texts, self._models, cards.draft, found)

    def _trainable_head(self) -> Revision:
        head = self._journal.head
        if obstacle := self._settings.obstacle(head.draft, self._texts.voted):
            raise SanaError(obstacle)
        return head

    def _export(self, head: Revision) -> Export:
        with self._exporting:
            renames = renames_since(self._run, self._journal, head.draft)
            return export(head, self._texts, self._settings, self._run, renames)

    def _tell(self) -> None:
        self.tick = next(self._ticks)
        self.on_change()


def _answers_for(cards: Cards) -> Json:
    return {"answers_for": cards.answers.revision.number if cards.answers else None}
