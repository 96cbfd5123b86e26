"""The session at a glance: its classes, how far the model has come, and its history."""

from collections import Counter
from typing import Any

from sana.workbench.draft import Draft
from sana.workbench.encoding import Encoding
from sana.workbench.fitter import Shown
from sana.workbench.journal import REDO, START, UNDO, Journal, Revision
from sana.workbench.search import Page

Json = dict[str, Any]
_NO_MEANING = "Its name is only a code. Describe it, list a word for it, or label a text."


def class_list(draft: Draft, shown: Shown, other: str | None, unexplained: list[str]) -> list[Json]:
    labels = Counter(name for mark in draft.labels.values() for name in mark.names)
    entries = Counter(name for listed in draft.entries.values() for name in listed.categories)
    answers = Counter[str]()
    if found := shown.answers:
        for name, size in zip(found.classes, found.given.sum(0).tolist(), strict=True):
            answers[draft.successor(name, found.revision.draft.renamed) or ""] += size
    return [
        {
            "name": name,
            "description": description,
            "other": name == other,
            "labelled": labels[name],
            "answers": answers[name],
            "entries": entries[name],
            "warning": _NO_MEANING if name in unexplained else None,
        }
        for name, description in draft.classes.items()
    ]


def model_status(head: Revision, shown: Shown, encoding: Encoding, obstacle: str | None) -> Json:
    answers, (done, total) = shown.answers, encoding.progress
    answers_for = answers.revision.number if answers else None
    failure = shown.failure[1] if shown.failure and shown.failure[0] == head.number else None
    if failure or encoding.error:
        status, message = "failed", failure or encoding.error
    elif obstacle:
        status, message = "waiting", obstacle
    elif not answers:
        status, message = "fitting", "The first answers are on their way."
    elif answers_for != head.number:
        status, message = "fitting", "The model is catching up with your edit."
    elif not answers.model:
        status, message = "settling", "These answers were saved. Their evidence is on its way."
    elif done < total:
        status, message = "settling", "These are quick answers, from the texts encoded so far."
    elif not shown.is_settled:
        status, message = "settling", "These are quick answers. The full fit is catching up."
    else:
        status, message = "ready", None
    return {
        "status": status,
        "message": message,
        "answers_for": answers_for,
        "serial": shown.serial,
    }


def history(journal: Journal, page: Page) -> Json:
    log, total = journal.log, journal.head.number + 1
    effects, versions, standing = log.notes("effect"), log.notes("published"), journal.standing()
    edits = [
        edit._asdict()
        | {
            "undone": edit.kind not in (START, UNDO, REDO) and edit.revision not in standing,
            "effect": effects.get(edit.revision),
            "published": versions.get(edit.revision),
        }
        for edit in log.edits(total - page.offset - page.limit, total - page.offset - 1)
    ]
    return {"total": total, "edits": edits[::-1]}
