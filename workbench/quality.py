"""How often the model is right, from the texts that were drawn at random and from no other.

No text is judged by a model that learned its label.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from sana.analysis.evaluation.intervals import share_interval
from sana.core.errors import count
from sana.training.frozen.solution import Solution
from sana.workbench.answers import Answers, Model, Names
from sana.workbench.draft import Draft
from sana.workbench.journal import Revision
from sana.workbench.pool import Pool
from sana.workbench.texts import Texts
from sana.workbench.training_job import Trained

_QUICK_FOLDS, _CURVE_POINTS = 3, 200


def drawn_texts(draft: Draft, texts: Texts) -> list[int]:
    """Copies of a text were drawn together, and count once."""
    return list(
        {texts.keys[n]: n for n, mark in sorted(draft.labels.items()) if mark.drawn}.values()
    )


def held_out_quickly(
    answers: Answers, pool: Pool, texts: Texts, fit: Callable[[Draft], Solution]
) -> dict[int, Names]:
    """Answers each drawn text by a quick fit to the other labels."""
    draft, found = answers.revision.draft, dict[int, Names]()
    drawn = [text for text in drawn_texts(draft, texts) if text in answers.names]
    for fold in filter(None, (drawn[start::_QUICK_FOLDS] for start in range(_QUICK_FOLDS))):
        held = set(texts.with_copies(fold))
        rest = replace(draft, labels={n: m for n, m in draft.labels.items() if n not in held})
        part = pool.take(pool.places(fold))
        found |= Model(fit(rest), part).answers(answers.revision).names
    return found


def held_out_in_training(answers: Answers, trained: Trained, ids: np.ndarray) -> dict[int, Names]:
    """`ids` are those of the rows that it trained on."""
    given = answers.decision.given(trained.probabilities) if len(trained.judged) else ()
    names = (tuple(compress(answers.classes, row)) for row in given)
    return dict(zip(ids[trained.judged].tolist(), names, strict=True))


def estimate(draft: Draft, texts: Texts, held_out: Mapping[int, Names]) -> dict[str, Any] | None:
    drawn = [text for text in drawn_texts(draft, texts) if text in held_out]
    if not drawn:
        return None
    right = sum(held_out[text] == draft.labels[text].names for text in drawn)
    low, high = share_interval(right, len(drawn))
    sizes = {"labelled": len(draft.labels), "drawn": len(drawn)}
    return sizes | {"value": right / len(drawn), "low": low, "high": high}


def quality_report(head: Revision, texts: Texts, notes: Mapping[int, Any]) -> dict[str, Any]:
    """`notes` holds each measured revision's `estimate`."""
    drawn, curve = len(drawn_texts(head.draft, texts)), [{"revision": n} | notes[n] for n in notes]
    latest = curve[-1] if curve and drawn else None
    if latest:
        message = (
            f"From {count(latest['drawn'], 'text')} drawn at random, each judged by a model that "
            "did not learn its label. More of them narrow the interval."
        )
    elif drawn:
        message = "The drawn texts will be judged once the model has caught up."
    else:
        message = "No text drawn at random has a label, so nothing is known of the quality."
    return {
        "answers_for": latest["revision"] if latest else None if drawn else head.number,
        "drawn": drawn,
        "measure": "exact match" if texts.multi_label else "accuracy",
        "now": latest and {name: latest[name] for name in ("value", "low", "high")},
        "message": message,
        "curve": curve[:: -(1 + len(curve) // _CURVE_POINTS)][::-1],
    }
