"""Step 2, `solve`: fits every part of the model to what is known. It is pure, and quick."""

from dataclasses import replace
from functools import partial

import numpy as np

from sana.core.files import digest
from sana.models.classifier.list_path import ListPath
from sana.models.classifier.ngram_path import NgramPath
from sana.training.classification.calibration import centred_calibration
from sana.training.classification.class_shares import share_offsets
from sana.training.classification.ngram_fitting import NgramFitter, Sides
from sana.training.classification.text_rows import Examples
from sana.training.frozen.head import head_prior, solve_head, stand_ins
from sana.training.frozen.knowledge import Knowledge
from sana.training.frozen.mixture import ROWS_A_CLASS, Mixture
from sana.training.frozen.other_class import find_strays
from sana.training.frozen.score import head_inputs, vote_logits
from sana.training.frozen.scorer import scorer_penalty, solve_scorer
from sana.training.frozen.self_training import self_train
from sana.training.frozen.solution import HeadProblem, Reusable, Solution
from sana.training.frozen.states import States
from sana.training.frozen.weak_labels import teach, trust_by_labels
from sana.training.rules import Steering

_VOTE_SCALE = 0.5
_HELD_TEACHES = 0.7
_NGRAM_WEIGHT = 4  # Sparse features take more from an added text than the head does.


def solve(states: States, knowledge: Knowledge, start: Solution | None = None) -> Solution:
    """Returns the model for `knowledge`, with the usual calibration.

    It keeps what `refine` taught the attention of `start`, and any part whose inputs are the same.
    """
    scorer, reusable = _attention(states, knowledge, start)
    earlier, texts = knowledge.earlier, knowledge.texts
    pooled = states.pooling(scorer).pooled
    centre = earlier.centre if earlier else pooled[texts].sum(0) / max(len(texts), 1)
    inputs = partial(head_inputs, states, scorer, centre)

    encoded = knowledge.labelled[states.lengths[knowledge.labelled] > 0]
    examples = given = knowledge.examples(encoded)
    rows = inputs(encoded)
    prior = head_prior(knowledge, rows, given.labels)
    mixture = trust = None
    if len(knowledge.unlabelled):
        listed = _list_path(states, knowledge, Examples.of(texts, knowledge.labels[texts]))
        votes = vote_logits(listed, states)[knowledge.unlabelled]
        strays = find_strays(states, knowledge)
        trained = self_train(given, inputs, votes, prior, knowledge, strays)
        if knowledge.weak_labels:
            trained, trust = teach(trained, given, inputs, prior, knowledge)
        head, examples, mixture, _ = trained
        labels, weights = examples.labels, examples.weights
    else:
        made = stand_ins(rows, given.labels, prior, knowledge)
        real = rows, given.labels, given.weights
        rows, labels, weights = map(np.concatenate, zip(real, made, strict=True))
        first = start.head if start else None
        head = solve_head(rows, knowledge.truth(labels), weights, prior, first)
        if knowledge.weak_labels and len(encoded):
            trust = trust_by_labels(given, inputs, knowledge)

    added = examples.take(slice(len(encoded), None))
    ngrams, ngram_digest = _ngram_path(states, knowledge, added, start)
    labelled_rows = knowledge.weights[knowledge.labelled].clip(0, 1).sum()
    head_rows = labelled_rows + added.weights.sum()
    ngram_rows = labelled_rows if knowledge.multi_label else head_rows
    calibration = centred_calibration(ngram_rows, head_rows, len(knowledge.classes))
    if earlier and earlier.calibration.ngrams > calibration.ngrams:  # It learned from more rows.
        calibration = earlier.calibration
    offsets = _offsets(knowledge, labels, weights, added.weights.sum(), mixture)
    return Solution(
        scorer=scorer,
        centre=centre,
        head=head,
        ngrams=ngrams,
        listed=_list_path(states, knowledge, examples) if knowledge.entries.phrases else None,
        calibration=replace(calibration, offsets=offsets.tolist()),
        multi_label=knowledge.multi_label,
        rules=knowledge.rules,
        problem=HeadProblem(examples, prior, weights @ labels, len(labels) > len(examples.labels)),
        reusable=reusable._replace(ngram_digest=ngram_digest),
        source_trust=trust,
    )


def _attention(
    states: States, knowledge: Knowledge, start: Solution | None
) -> tuple[np.ndarray, Reusable]:
    """Returns the scorer: what Eq. 2 gives, plus whatever `refine` has added to that before."""
    zeros = np.zeros(states.features, np.float32)
    base = start or knowledge.earlier
    before = start.reusable if start and start.reusable else Reusable(zeros, "", "")
    if knowledge.earlier or not knowledge.config.model.attention:
        return base.scorer if base else zeros, before
    penalty = scorer_penalty(knowledge, ROWS_A_CLASS * len(knowledge.names))
    settings = penalty, knowledge.attention_weight, knowledge.contrast
    inputs = digest(states.digest, knowledge.texts, knowledge.trusted_annotation, settings)
    if start and inputs == before.scorer_digest:
        return start.scorer, before
    found = solve_scorer(states, knowledge, penalty, before.list_scorer)
    refined = start.scorer - before.list_scorer if start and start.reusable else zeros
    return found + refined, before._replace(list_scorer=found, scorer_digest=inputs)


def _offsets(
    knowledge: Knowledge,
    labels: np.ndarray,
    weights: np.ndarray,
    added: float,
    mixture: Mixture | None,
) -> np.ndarray:
    """Moves the logits from the classes' shares among the examples to those among the texts."""
    is_balanced = knowledge.config.training.class_weights == "balanced"
    shares = mixture.shares if mixture and not is_balanced else None
    offsets = share_offsets(labels, weights, knowledge.class_shares, knowledge.multi_label, shares)
    # Added texts that were held to the shares have taught the head most of that already.
    taught = _HELD_TEACHES * added / weights.sum() if mixture and mixture.is_held else 0
    return (1 - taught) * offsets


def _list_path(states: States, knowledge: Knowledge, examples: Examples) -> ListPath:
    """Lets each listed word vote for its class.

    The logits average 0 over `examples`, so a text with no listed word speaks for the classes that
    list none.
    """
    entries = knowledge.entries
    path = ListPath(
        phrases=np.array(entries.phrases, str),
        classes=entries.classes,
        votes=knowledge.trust * entries.strengths,
        scale=np.array(_VOTE_SCALE * knowledge.list_weight, np.float32),
        bias=np.zeros(len(knowledge.names), np.float32),
    )
    total = examples.weights @ vote_logits(path, states)[examples.texts]
    return replace(path, bias=(-total / max(examples.weights.sum(), 1)).astype(np.float32))


def _ngram_path(
    states: States, knowledge: Knowledge, added: Examples, start: Solution | None
) -> tuple[NgramPath | None, str]:
    """Fits the n-grams to every labelled text and the `added` ones. It also digests its inputs."""
    settings = knowledge.config.ngrams
    earlier = knowledge.earlier.ngrams if knowledge.earlier else None
    examples = knowledge.examples(knowledge.labelled)
    # With several labels a text, a class that the model did not give may still apply.
    is_taught = len(added.texts) > 0 and not knowledge.multi_label
    if is_taught:
        added = added._replace(weights=(_NGRAM_WEIGHT * added.weights).clip(0, 1))
        examples = Examples(*map(np.concatenate, zip(examples, added, strict=True)))
    if not settings.enabled or examples.labels.any(0).sum() < 2:
        return earlier, ""
    # Entries with a class have their own votes, and a list that chose the added texts would only
    # be shown its own answers. Any other annotation steers the fit.
    sides = Sides() if is_taught else knowledge.sides
    steers = not (is_taught or knowledge.entries.phrases)
    annotation = states.words.per_word["annotation"] * steers
    inputs = digest(
        states.digest, *examples, *sides, annotation, knowledge.class_weights, settings.model_dump()
    )
    if start and start.reusable and inputs == start.reusable.ngram_digest:
        return start.ngrams, inputs
    truth = knowledge.truth(examples.labels)
    fitter = NgramFitter(states.ngrams, examples, truth, sides, earlier, settings)
    return fitter.fit(Steering(annotation) if annotation.any() else None), inputs
