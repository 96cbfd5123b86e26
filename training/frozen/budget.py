"""Chooses the texts that are worth encoding. The n-grams learn from every labelled text anyway."""

import numpy as np

from sana.core import events
from sana.core.errors import count
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.classification.text_rows import label_table
from sana.training.plan import Plan
from sana.training.rows import Rows

_MAX_UNLABELLED = 20_000
_FIRST_OF_A_CLASS = 50


def worth_encoding(rows: Rows, plan: Plan, model: TextClassifier, max_words: int) -> np.ndarray:
    """Returns True for every judged text, and for others until they hold `max_words` words.

    Some texts of each class come first, then the other labelled ones, then those with weak
    labels, then the rest. The plan's order is a hash's, so each of those is a random sample.
    """
    is_judged, is_trained = plan.is_judged[plan.order], plan.trained[plan.order]
    labels = label_table(rows, len(model.outline.classes)) & is_trained[:, None]
    is_first = np.zeros(len(rows), bool)
    for column in labels.T:
        is_first[np.flatnonzero(column)[:_FIRST_OF_A_CLASS]] = True
    numbers = np.arange(len(rows))
    is_unlabelled = numbers < plan.unlabelled
    has_vote = (rows.per_row["votes"] >= 0).any(1) if "votes" in rows.per_row else np.False_
    queue = np.lexsort([is_unlabelled & ~has_vote, is_unlabelled, ~is_first])
    is_spare = np.isin(numbers, queue[is_unlabelled[queue]][_MAX_UNLABELLED:])
    queue = queue[(is_trained & ~is_judged & ~is_spare)[queue]]
    words = rows.lengths[queue].clip(0, model.settings.attended_words)
    fits = (words.cumsum() - words < max_words) | (not model.encoder.is_costly)
    if not fits.all():
        events.note(
            f"Encoding {fits.sum():,} of {count(len(queue), 'training text')}, which fill "
            "training.encoded_words. The n-grams learn from every label."
        )
    return is_judged | np.isin(numbers, queue[fits])
