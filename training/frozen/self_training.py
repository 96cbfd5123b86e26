"""Adds the unlabelled texts that the model is surest of, under the labels that it gives them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sana.training.classification.text_rows import Examples
from sana.training.frozen.head import solve_head
from sana.training.frozen.knowledge import Knowledge
from sana.training.frozen.mixture import (
    ROWS_A_CLASS,
    Mixture,
    centred_on_surest,
    fit_mixture,
    recentred,
)
from sana.training.frozen.other_class import Strays
from sana.training.frozen.solution import Head

_TAKEN = (0.2, 0.35, 0.5, 0.7, 0.9)  # Each pass takes this share of every class's texts afresh.
_PASS_STEPS = 12
_MAX_MIXED_CLASSES = 200  # The mixture costs the cube of this.


class SelfTrained(NamedTuple):
    head: Head
    examples: Examples  # The given ones, and then the added ones.
    mixture: Mixture | None  # The last pass's.
    logits: np.ndarray  # For the unlabelled texts, with the list's votes.


def self_train(
    given: Examples,
    inputs: Callable[[np.ndarray], np.ndarray],
    votes: np.ndarray,
    prior: np.ndarray,
    knowledge: Knowledge,
    strays: Strays | None = None,
) -> SelfTrained:
    """`inputs` gives what the head reads for some texts.

    The list's `votes` for the unlabelled texts help to choose among them, but the head must learn
    the chosen ones from their states alone.
    """
    labelled, pool, classes = inputs(given.texts), inputs(knowledge.unlabelled), prior.shape[1]
    # Until the unlabelled texts have had their say, a few labels must not undo the prior.
    share = len(labelled) / (len(labelled) + ROWS_A_CLASS * classes)
    head = solve_head(labelled, knowledge.truth(given.labels), share * given.weights, prior)
    logits, mixture = head.logits(pool) + votes, None
    if not knowledge.multi_label:
        logits = recentred(logits, head.logits(labelled), given.labels)
    if strays:
        logits = strays.ahead_by(strays.leans, logits)
    # A class with no label has only its added texts to set against the other classes' labels.
    sizes = given.labels.sum(0)
    class_sizes = ROWS_A_CLASS + (sizes == 0) * sizes.sum() / max(np.count_nonzero(sizes), 1)
    least = np.nan if sizes.all() else knowledge.least_shares  # Labels show the shares better.
    held_to = knowledge.class_shares
    # Passes drift toward the texts' own clusters. Descriptions resist that, until labels do.
    say = knowledge.meanings.described * (1 - share)
    meant = centred_on_surest(pool @ knowledge.names.T) if say else logits

    for taken in _TAKEN:
        scales = strays.size_scales(logits) if strays else 1
        chosen, weights = _surest(logits, taken, scales * class_sizes)
        labels = logits[chosen].argmax(1)[:, None] == np.arange(classes)
        if knowledge.multi_label:
            labels |= votes[chosen] > votes.min(0)
        examples = Examples(
            np.r_[given.texts, knowledge.unlabelled[chosen]],
            np.r_[given.labels, labels],
            np.r_[given.weights, weights * knowledge.weights[knowledge.unlabelled[chosen]]],
        )
        both, truth = np.r_[labelled, pool[chosen]], knowledge.truth(examples.labels)
        head = solve_head(both, truth, examples.weights, prior, head, _PASS_STEPS)
        answers, logits = logits.argmax(1), head.logits(pool)
        if strays:
            logits[:, strays.column] += strays.leans
            leads = strays.leads(logits)
        if not knowledge.multi_label and classes <= _MAX_MIXED_CLASSES:
            anchors = head.logits(labelled), given.labels
            mixture = fit_mixture(logits, answers, *anchors, held_to, least)
            logits = mixture.logits
            if mixture.is_held and np.isnan(held_to).all():  # Later passes would drift back.
                held_to = np.where(np.isnan(least), np.nan, mixture.shares)
        logits = logits + votes
        if mixture and mixture.is_held:
            continue
        if say:
            logits = (logits + say * meant * logits.std() / max(meant.std(), 1e-6)) / (1 + say)
        if strays:  # They are no Gaussian.
            logits = strays.ahead_by(leads, logits)
    return SelfTrained(head, examples, mixture, logits)


def _surest(logits: np.ndarray, taken: float, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns each class's surest texts. They weigh its size together, but at most 1 each."""
    margins = np.diff(np.sort(logits, 1)[:, -2:])[:, 0]
    answers, order = logits.argmax(1), np.argsort(-margins, kind="stable")
    groups = {answer: order[answers[order] == answer] for answer in np.unique(answers)}
    groups = {answer: texts[: int(np.ceil(taken * len(texts)))] for answer, texts in groups.items()}
    weights = [
        np.full(len(texts), min(sizes[answer] / len(texts), 1)) for answer, texts in groups.items()
    ]
    return np.concatenate(list(groups.values())), np.concatenate(weights)
