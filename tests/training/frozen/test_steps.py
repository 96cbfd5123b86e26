"""encode, solve, refine and score, on a tiny encoder."""

from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from tiny_checkpoints import write_checkpoint

import sana
from sana.core.settings import resolve_config
from sana.corpus.labels import UNLABELLED
from sana.corpus.lexicons.word_list import Entry, WordList
from sana.corpus.words import split_texts
from sana.models.classifier.text_classifier import is_attended
from sana.serving.export.saved_model import export_model
from sana.training.classification.text_rows import word_rows
from sana.training.fitted import Fitted
from sana.training.frozen import refine as refining
from sana.training.frozen.counterfactuals import logits_without, run_tests
from sana.training.frozen.path import prepare
from sana.training.frozen.refine import refine
from sana.training.frozen.score import evidence, rules_of, score
from sana.training.frozen.solution import Solution
from sana.training.frozen.solve import solve
from sana.training.frozen.states import encode
from sana.training.path import adapt, annotate, fit, task_for
from sana.training.workspace import Workspace
from support import CUES, FILLER, dataset, reviews

ENTRIES = {
    "pos": [*CUES["pos"], "very good", "stor*", "<money>", "the ... plot"],
    "neg": [*CUES["neg"], r"/!+|ord-\d/"],
    "ignore": ["scene", "<url>"],
}
BINDING = [Entry("evil", "neg", always=True), Entry(r"/win\w* \d/", "pos", always=True)]
LIST = WordList.of([*BINDING, *(Entry(e, name) for name, own in ENTRIES.items() for e in own)])
WORDS = [*FILLER, *CUES["pos"], *CUES["neg"], "Unheard", "!", "😀", "very-good"]
WORDS += ["$1.50", "ORD-1", "www.x.org", "www.evil.org", "wins 2"]
QUICK = {"training.epochs": 2, "adaptation.epochs": 1, "data.folds": 2, "adaptation.keep": "last"}
KINDS = {"transformer": {}, "static": {"model.encoder": "static"}, "multi-label": {}}


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return str(write_checkpoint(tmp_path_factory.mktemp("steps") / "bert", "bert"))


def first_fit(checkpoint, rows, **changes):
    settings = QUICK | {"model.pretrained": checkpoint, "model.attended_words": 12} | changes
    config = resolve_config(overrides=settings)
    marked = annotate(dataset(rows), LIST, config)
    fitted = fit(marked, config)
    return marked, fitted, fitted.history.applied_to(config)


@pytest.fixture(scope="module", params=KINDS)
def model_and_export(request, checkpoint, tmp_path_factory):
    rows = [*reviews(60), *((text, UNLABELLED) for text, _ in reviews(40, seed=1))]
    if request.param == "multi-label":
        rows = [(text, label and (label, *["plot"] * ("plot" in text))) for text, label in rows]
    model, folder = adapt(*first_fit(checkpoint, rows, **KINDS[request.param])).model, "export"
    export_model(model, folder := tmp_path_factory.mktemp(folder))
    return model, sana.load(folder)


@given(
    st.lists(st.lists(st.sampled_from(WORDS), max_size=30).map(" ".join), min_size=1, max_size=4)
)
def test_score_is_the_exported_graphs_twin(model_and_export, texts):
    model, served = model_and_export
    assert model.ngrams
    assert model.listed
    solution, words = Solution.of(model), split_texts(texts)
    states, predictions = (
        encode(word_rows(model, words), model),
        served.predict(texts, all_classes=True),
    )
    logits = [[found.logits[name] for name in served.classes] for found in predictions]
    np.testing.assert_allclose(score(solution, states).logits, logits, atol=5e-4)
    assert rules_of(solution, states) == [found.rule for found in predictions]
    kept = model.ignored.kept(words).numpy()
    for column, name in enumerate(served.classes):
        theirs = np.array([w.contributions[name] for found in predictions for w in found.evidence])
        ours = evidence(solution, states, np.full(len(texts), column))
        np.testing.assert_allclose(ours, theirs[kept], atol=5e-4)


@given(st.integers(0, 60), st.integers(1, 30))
def test_attention_spreads_over_a_long_text(length, limit):
    read = np.flatnonzero(is_attended(np.arange(length), length, limit, True))
    assert min(length, limit - 2) <= len(read) <= limit
    if length > limit >= 6:
        assert {0, length // 2, length - 1} <= set(read)


@pytest.fixture(scope="module")
def problem(checkpoint):
    marked, fitted, config = first_fit(checkpoint, reviews(80), **{"data.folds": 1})
    rows = task_for(config).rows(fitted.model, marked.rows, fitted.history.plan.order)
    folds = prepare(Fitted(fitted.model, fitted.history), rows, config, Workspace())
    return fitted.model, folds.states, folds.knowledge[-1]


def test_solve_is_pure_and_keeps_what_an_edit_leaves_alone(problem, monkeypatch):
    _, states, knowledge = problem
    first = solve(states, knowledge)
    monkeypatch.setattr(tf, "function", None)
    np.testing.assert_array_equal(
        *(score(s, states).logits for s in (first, solve(states, knowledge)))
    )

    fewer_labels = replace(knowledge, labelled=knowledge.labelled[5:])
    relabelled = solve(states, fewer_labels, start=first)
    assert relabelled.scorer is first.scorer
    assert relabelled.ngrams is not first.ngrams
    afresh = score(solve(states, fewer_labels), states).logits
    np.testing.assert_allclose(score(relabelled, states).logits, afresh, atol=0.05)

    relisted = solve(states, replace(knowledge, trust=knowledge.trust / 2), start=first)
    assert relisted.ngrams is first.ngrams
    assert not np.array_equal(relisted.scorer, first.scorer)


def test_refine_is_traced_once_and_a_later_solve_trains_on_from_it(problem):
    _, states, knowledge = problem
    solved = solve(states, knowledge)
    refined, epochs = refine(solved, states, knowledge)
    again, _ = refine(solve(states, replace(knowledge, contrast=5.0)), states, knowledge)
    assert refining._trainer(states.features, 2, False).step.experimental_get_tracing_count() == 1
    assert [epoch["epoch"] for epoch in epochs] == [1, 2]
    assert not np.allclose(refined.scorer, solved.scorer)
    assert not np.allclose(refined.scorer, again.scorer)
    np.testing.assert_array_equal(refine(solved, states, knowledge)[0].scorer, refined.scorer)
    np.testing.assert_array_equal(solve(states, knowledge, start=refined).scorer, refined.scorer)


def test_the_closed_form_is_the_keras_model_without_that_words_attention(problem):
    model, states, _ = problem
    words = states.attended(np.array([3]))
    vectors = np.tile(states.vectors(words), (len(words), 1, 1))
    masked = model.attend(tf.constant(vectors), tf.constant(~np.eye(len(words), dtype=bool)))
    _, without = logits_without(Solution.of(model), states, words)
    np.testing.assert_allclose(without, masked["logits"], atol=1e-4)


@pytest.mark.parametrize("rule", ["signed", "paper"])
def test_a_round_lowers_just_the_occurrences_that_fail(problem, rule):
    model, states, knowledge = problem
    config = knowledge.config.updated({"adaptation.rule": rule, "adaptation.threshold": 0.05})
    tested = run_tests(Solution.of(model), states, replace(knowledge, config=config))
    words, distances, passed, _ = tested.occurrences
    assert 0 < passed.mean() < 1
    lowered = np.flatnonzero(tested.knowledge.annotation != knowledge.annotation)
    assert lowered.tolist() == words[~passed].tolist()
    assert set(tested.knowledge.annotation[lowered]) == {0.5}
    assert tested.knowledge.contrast == {"signed": 3, "paper": 6}[rule]
    assert np.array_equal(passed, distances >= 0.05) == (rule == "paper")


def test_no_fold_learns_from_the_labels_that_it_is_judged_on(checkpoint):
    labels = np.random.default_rng(0).choice(list(CUES), 300)
    rows = [(f"{text} {n}", str(labels[n])) for n, (text, _) in enumerate(reviews(300))]
    rounds = adapt(*first_fit(checkpoint, rows)).history.rounds
    assert [0.38 < entry["validation"]["accuracy"] < 0.6 for entry in rounds] == [True, True]
