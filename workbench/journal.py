"""The drafts that a log stands for: the present one, and the ways back to earlier ones."""

from typing import Any, NamedTuple

from sana.core.errors import quote_all
from sana.workbench.draft import Draft, Patch
from sana.workbench.errors import ConflictError, NotFoundError
from sana.workbench.log import Log

START, UNDO, REDO, TAKE_BACK = "start", "undo", "redo", "take_back"


class Revision(NamedTuple):
    number: int
    draft: Draft


class Change(NamedTuple):
    """An edit that has been worked out, but not yet kept."""

    kind: str
    summary: str
    draft: Draft
    details: Any = None


class Journal:
    """Only one thread at a time may call `keep`."""

    def __init__(self, log: Log):
        self.log, kinds = log, log.kinds()
        self._done, self._undone = list[int](), list[int]()  # The stacks of undo and redo.
        self._taken_back = {n: details["revision"] for n, details in log.details(TAKE_BACK).items()}
        for number, kind in enumerate(kinds):
            self._stack(number, kind)
        whole = Patch.joined(log.patches())
        self.head = Revision(len(kinds) - 1, Draft().patched(whole))
        self.once_labelled = set(whole.labels)  # Before this opening.

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def keep(self, change: Change, key: str | None = None) -> None:
        """Writes the change to the disk, and only then makes it the present draft."""
        kind, summary, draft, details = change
        patch, inverse = self.head.draft.patch_to(draft), draft.patch_to(self.head.draft)
        number = self.log.append(kind, summary, key, details, patch, inverse)
        self._stack(number, kind)
        if kind == TAKE_BACK:
            self._taken_back[number] = details["revision"]
        self.head = Revision(number, self.head.draft.patched(patch))

    def undo(self) -> Change:
        if not self._done:
            raise ConflictError("There is nothing to undo.")
        draft = self.head.draft.patched(self.log.patch_and_inverse(self._done[-1])[1])
        return Change(UNDO, f"Undid: {self._summary(self._done[-1])}", draft)

    def redo(self) -> Change:
        if not self._undone:
            raise ConflictError("There is nothing to redo.")
        draft = self.head.draft.patched(self.log.patch_and_inverse(self._undone[-1])[0])
        return Change(REDO, f"Redid: {self._summary(self._undone[-1])}", draft)

    def take_back(self, revision: int) -> Change:
        """Undoes one edit, and keeps those after it."""
        self._require(revision, first=1)
        patch, inverse = self.log.patch_and_inverse(revision)
        now, remedy = self.head.draft, "Undo the later edits first, or return to an earlier state."
        if now.patch_to(now.patched(patch)):
            raise ConflictError(f"Later edits have changed what edit {revision} did. {remedy}")
        draft = now.patched(inverse)
        listed = {name for entry in draft.entries.values() for name in entry.categories}
        restored = {name for e in inverse.entries.values() if e for name in e.categories}
        gone = (listed & now.classes.keys()) | (
            restored & self.draft_at(revision - 1).classes.keys()
        )
        if needed := draft.unknown_classes() | (gone - draft.classes.keys()):
            raise ConflictError(f"That would leave no class {quote_all(sorted(needed))}. {remedy}")
        summary = f"Took back: {self._summary(revision)}"
        return Change(TAKE_BACK, summary, draft, {"revision": revision})

    def return_to(self, revision: int) -> Change:
        self._require(revision, first=0)
        where = f"the state after edit {revision}" if revision else "the start"
        return Change("return", f"Returned to {where}", self.draft_at(revision))

    def draft_at(self, revision: int) -> Draft:
        later = range(self.head.number, revision, -1)
        return self.head.draft.patched(
            Patch.joined(self.log.patch_and_inverse(n)[1] for n in later)
        )

    def standing(self) -> set[int]:
        """Returns the edits that have been neither undone nor taken back."""
        standing = set(self._done)
        for number in reversed(self._done):
            if number in standing and number in self._taken_back:
                standing.discard(self._taken_back[number])
        return standing

    def _stack(self, number: int, kind: str) -> None:
        if kind == UNDO:
            self._undone.append(self._done.pop())
        elif kind == REDO:
            self._done.append(self._undone.pop())
        elif kind != START:
            self._done.append(number)
            self._undone.clear()

    def _summary(self, revision: int) -> str:
        return self.log.edits(revision, revision)[0].summary

    def _require(self, revision: int, first: int) -> None:
        if not first <= revision <= self.head.number:
            raise NotFoundError(f"There is no edit {revision}; the latest is {self.head.number}.")
