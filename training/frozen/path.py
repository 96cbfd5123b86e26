"""Runs the frozen model's training for `training/path.py`: its inputs, its logs and its results."""

from dataclasses import replace
from itertools import compress
from typing import cast

import numpy as np

from sana.core.config import Config
from sana.corpus.dataset import Dataset
from sana.corpus.lexicons.word_list import WordList
from sana.models.classifier.calibration import Calibration
from sana.models.classifier.familiarity import Familiarity
from sana.models.classifier.ngram_path import NgramPath
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.classification.entry_finder import EntryFinder
from sana.training.classification.entry_records import entry_records
from sana.training.classification.familiar_texts import distinct_texts, known_words, with_groups
from sana.training.classification.text_rows import with_ignored_words
from sana.training.classification.vote_rows import WeakLabels
from sana.training.fitted import Fitted
from sana.training.frozen.budget import worth_encoding
from sana.training.frozen.folds import Folds
from sana.training.frozen.knowledge import gather
from sana.training.frozen.reporting import phrase_margins, word_outcomes
from sana.training.frozen.solution import Head, Solution
from sana.training.frozen.states import States, encode
from sana.training.frozen.training import first_fit, run_rounds
from sana.training.rows import Rows
from sana.training.task import Arrays
from sana.training.workspace import Workspace


def fit(start: Fitted, rows: Rows, config: Config, workspace: Workspace) -> Fitted:
    """The model of `start` is untrained, or has the weights of the `--from` run."""
    model = cast(TextClassifier, start.model)
    given = Solution.of(model)
    weights = [given.scorer, *given.head, np.array(given.calibration.ngrams)]
    arrays = {
        "earlier": list(vars(given.ngrams).values()) if given.ngrams else [],
        "earlier_weights": weights if given.head.kernel.any() else [],
    }
    if weak := WeakLabels.of(rows, unlabelled := start.history.plan.unlabelled):
        has_vote = (weak.votes[:unlabelled] >= 0).any(1)
        arrays["voted_keys"] = [rows.per_row["key"][:unlabelled][has_vote]]
    name = workspace.name(__name__, config, model, rows, start.history.plan)
    start = Fitted(model, replace(start.history, name=name, arrays=arrays))
    with workspace.opened(name, config) as (_, board):
        folds = prepare(start, rows, config, workspace)
        fitted = first_fit(start, folds, board)
    texts = np.flatnonzero(start.history.plan.trained[start.history.plan.order])
    fitted.model.familiarity = familiarity_of(model, folds.states, texts)
    return fitted


def adapt(
    first: Fitted,
    data: Dataset,
    word_list: WordList,
    rows: Rows,
    rounds: int,
    config: Config,
    workspace: Workspace,
) -> Fitted:
    """`rows` holds the rows of `data`, and any for validation, in training order."""
    model, plan = cast(TextClassifier, first.model), first.history.plan
    name = workspace.name(__name__, config, model, rows, plan)
    with workspace.opened(name, config, replacing=first.history.name) as (_, board):
        board.replay(first.history.rounds)
        adapted, tests = run_rounds(first, prepare(first, rows, config, workspace), rounds, board)

    trained = rows.take(np.arange(plan.trained.sum()))
    outcomes = word_outcomes(tests, rows.lengths.sum())
    entries = entry_records(
        word_list, EntryFinder.of(trained, model), *outcomes, phrase_margins(tests)
    )
    last = tests[-1].knowledge.trusted_annotation if tests else rows.per_word["annotation"]
    by_row = plan.in_data_order(trained.split(last[: trained.lengths.sum()]))
    annotations = list(with_ignored_words(model, compress(data, plan.trained), by_row))
    history = replace(adapted.history, name=name, fold_weights=[], entries=entries)
    return Fitted(adapted.model, history, annotations)


def prepare(fitted: Fitted, rows: Rows, config: Config, workspace: Workspace) -> Folds:
    """Encodes the rows, and gathers what is known of them."""
    model, plan = cast(TextClassifier, fitted.model), fitted.history.plan
    wanted = worth_encoding(rows, plan, model, config.training.encoded_words)
    states = encode(rows, model, wanted, workspace.states, workspace.workers)
    knowledge = gather(states, model, plan, _earlier(model, fitted.history.arrays), config)
    return Folds.of(states, knowledge, plan)


def familiarity_of(model: TextClassifier, states: States, texts: np.ndarray) -> Familiarity:
    """Adds what `texts` are like to what the untrained `model` knows from a `--from` run."""
    encoded = distinct_texts(states.words, texts[states.lengths[texts] > 0])
    return with_groups(known_words(model, states.words, texts), states.means[encoded])


def _earlier(model: TextClassifier, arrays: Arrays) -> Solution | None:
    """Returns the `--from` model as `fit` kept it."""
    if not arrays.get("earlier_weights"):
        return None
    scorer, kernel, bias, ngram_scale = arrays["earlier_weights"]
    return replace(
        Solution.of(model),
        scorer=scorer,
        head=Head(kernel, bias),
        ngrams=NgramPath(*arrays["earlier"]) if arrays.get("earlier") else None,
        calibration=Calibration.fixed(1.0, float(ngram_scale), len(bias)),
    )
