"""Keeps the latest answers in the run, to be shown while the encoder loads on reopening.

They are only a cache, so a file that is missing, damaged or of another format is passed over.
"""

import zipfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np

from sana.core.errors import SanaError
from sana.core.files import digest
from sana.core.state import State, read_state, write_state
from sana.models.classifier.decision import Decision
from sana.workbench.answers import Answers
from sana.workbench.journal import Journal, Revision
from sana.workbench.texts import Texts

_FORMAT = 1


def save_answers(path: Path, answers: Answers, journal: Journal, texts: Texts) -> None:
    number = answers.revision.number
    facts = {"format_version": _FORMAT, "revision": number, "stamp": _stamp(number, journal, texts)}
    facts |= {"decision": asdict(answers.decision), "rules": answers.rules}
    arrays = [answers.ids, answers.probabilities.astype(np.float32), answers.unfamiliar]
    with suppress(OSError):
        write_state(path, State(facts, {"answers": arrays}))


def saved_answers(path: Path, journal: Journal, texts: Texts) -> Answers | None:
    try:
        facts, arrays = read_state(path)
        number, (ids, probabilities, unfamiliar) = facts["revision"], arrays["answers"]
        if (facts["format_version"], facts["stamp"]) != (_FORMAT, _stamp(number, journal, texts)):
            return None
    except (SanaError, OSError, ValueError, LookupError, EOFError, zipfile.BadZipFile):
        return None
    return Answers(
        revision=Revision(number, journal.draft_at(number)),
        ids=ids,
        probabilities=probabilities,
        decision=Decision(**facts["decision"]),
        unfamiliar=unfamiliar,
        rules=facts["rules"],
    )


def _stamp(revision: int, journal: Journal, texts: Texts) -> str:
    """Ties the answers to these texts and to this very edit, which another log would lack."""
    return digest(texts.keys, journal.log.edits(revision, revision))
