import copy
import gc
import html
import json
import os
import pickle
import random
import subprocess
import sys
import weakref

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

import sana
from sana import Classifier, SanaError
from sana.cli.main import main
from sana.core.run_folder import RunFolder
from support import (
    CUES,
    FILLER,
    TEXTS,
    TINY,
    TOPIC_CUES,
    assert_additive,
    reviews,
    serving,
    tickets,
)

QUICK = TINY | {"training.epochs": 1, "adaptation.rounds": 0, "data.folds": 1}
MARKUP = "<img src=x onerror=alert(1)>"
X, Y = map(list, zip(*reviews(60), strict=True))
NEW = ["the film was great", "so dull"]
TICKETS = [text for text, _ in tickets(50, seed=1)]


def quick(**options):
    return Classifier(settings=QUICK, **options)


@pytest.fixture(scope="module")
def clf():
    return quick(lexicon=CUES).fit(X, Y)


@pytest.fixture(scope="module")
def on_tickets(signed):
    """Fitted as the shared pipeline run was, but on the rows in another order."""
    rows = random.Random(1).sample(signed.rows, len(signed.rows))
    return Classifier(signed.cues, settings=signed.settings).fit(*zip(*rows, strict=True))


def test_parameters_are_stored_untouched_and_cloned():
    given = {
        "lexicon": copy.deepcopy(CUES),
        "preset": "default",
        "settings": dict(QUICK),
        "random_state": 3,
        "classes": ["pos", "other", "neg"],
    }
    before = copy.deepcopy(given)
    fitted = Classifier(**given)
    assert fitted.fit(X, Y) is fitted
    assert all(value is given[name] for name, value in fitted.get_params().items())
    assert clone(fitted).get_params() == given == before
    assert not hasattr(clone(fitted), "classes_")
    assert is_classifier(fitted)
    assert fitted.classes_.tolist() == ["neg", "other", "pos"]
    assert fitted.predict_proba(NEW).argmax(1).tolist() == [2, 0]


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_get_tags_default_keys",
        "check_get_params_invariance",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_set_params",
        "check_estimators_unfitted",
    ],
)
def test_the_estimator_checks_that_fit_no_numbers(check):
    """The others fit on a matrix of numbers. Each of these asserts for itself."""
    if not hasattr(estimator_checks, check):
        pytest.skip(f"This scikit-learn has no {check}")
    getattr(estimator_checks, check)("Classifier", quick())


@pytest.mark.parametrize(
    "check",
    [
        "check_dont_overwrite_parameters",
        "check_estimators_overwrite_params",
        "check_fit_score_takes_y",
        "check_classifiers_regression_target",
        "check_sample_weights_not_an_array",
        "check_sample_weights_pandas_series",
        "check_sample_weights_shape",
    ],
)
def test_the_estimator_checks_with_their_numbers_written_as_texts(check, monkeypatch):
    def as_texts(method):
        def call(self, X, y=None, *more, **options):
            texts = (
                X
                if isinstance(X, list)
                else [" ".join(f"{v:.0f}" for v in row) for row in np.asarray(X)]
            )
            return method(self, texts, *([] if y is None else [y]), *more, **options)

        return call

    for name in ("fit", "score", "predict_proba", "decision_function"):
        monkeypatch.setattr(Classifier, name, as_texts(getattr(Classifier, name)))
    getattr(estimator_checks, check)("Classifier", quick())


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
def test_answers_ignore_the_order_and_the_other_texts(clf, method):
    """scikit-learn's two invariance checks allow 1e-7, which is finer than float32 logits are."""
    answer = getattr(clf, method)
    np.testing.assert_allclose(answer(X[::-1])[::-1], answer(X), atol=1e-5)
    np.testing.assert_allclose([answer([text])[0] for text in X], answer(X), atol=1e-5)


def test_a_grid_search_over_a_pipeline():
    backwards = FunctionTransformer(lambda texts: [text[::-1] for text in texts])
    grid = {"classifier__settings": [QUICK | {"words.max_words": n} for n in (1, 40)]}
    search = GridSearchCV(make_pipeline(backwards, quick()), grid, cv=2, error_score="raise")
    search.fit([text[::-1] for text in X], Y)
    assert search.best_index_ == 1
    assert search.predict([text[::-1] for text in NEW]).tolist() == ["pos", "neg"]


def test_cross_val_score_with_a_ranking_metric():
    scores = cross_val_score(
        quick(lexicon=CUES), pd.Series(X), Y, cv=2, scoring="roc_auc", error_score="raise"
    )
    assert scores.min() > 0.95


def test_an_unfitted_model_says_so(tmp_path):
    for method in ("predict", "predict_proba", "decision_function", "explain"):
        with pytest.raises(NotFittedError):
            getattr(quick(), method)(NEW)
    with pytest.raises(NotFittedError):
        quick().save(tmp_path / "run")
    assert not hasattr(quick(), "report_")


@pytest.mark.parametrize(
    "convert",
    [
        lambda y: [-1 if label == "neg" else 7 for label in y],
        lambda y: np.array(y) == "pos",
        lambda y: pd.Series(pd.Categorical(y, ["unused", "pos", "neg"])),
    ],
    ids=["int", "bool", "categorical"],
)
def test_answers_have_the_type_of_y(convert):
    fitted, expected = quick().fit(X, convert(Y)), np.asarray(convert(["pos", "neg"]))
    for found, wanted in (
        (fitted.classes_, np.unique(convert(Y))),
        (fitted.predict(NEW), expected),
    ):
        assert (found.tolist(), found.dtype) == (wanted.tolist(), wanted.dtype)
    assert fitted.score(NEW, convert(["pos", "pos"])) == 0.5


def test_columns_follow_the_numeric_order_of_many_classes(tmp_path):
    """As text, 10 and 11 would come before 2."""
    texts = [f"cue{n % 12} {text}" for n, (text, _) in enumerate(reviews(120))]
    fitted = quick().fit(texts, np.arange(120) % 12)
    fitted.save(tmp_path / "run", force=True)
    cues, numbers = [f"cue{n}" for n in range(12)], list(range(12))
    for model in (fitted, Classifier.load(tmp_path / "run")):
        assert model.classes_.tolist() == model.predict(cues).tolist() == numbers
        assert model.predict_proba(cues).argmax(1).tolist() == numbers
    assert special.softmax(fitted.decision_function(cues), 1) == pytest.approx(
        fitted.predict_proba(cues), abs=1e-5
    )


@pytest.mark.parametrize("form", ["lists", "matrix"])
def test_several_labels_come_back_in_the_form_given(form):
    generator, cues = random.Random(0), {10: "pizza", 2: "goal", 3: "rain"}
    y = [generator.sample(list(cues), generator.randint(0, 2)) for _ in range(200)]
    texts = [" ".join([*generator.choices(FILLER, k=4), *map(cues.get, row)]) for row in y]
    new, expected = ["the goal pizza", "the film", "a rain"], [[2, 10], [], [3]]
    if form == "matrix":
        y, expected = (
            np.array([[int(name in row) for name in sorted(cues)] for row in rows])
            for rows in (y, expected)
        )
    fitted = quick().fit(texts, y)
    assert fitted.classes_.tolist() == ([0, 1, 2] if form == "matrix" else [2, 3, 10])
    found = fitted.predict(new)
    assert type(found) is type(expected)
    assert list(map(list, found)) == list(map(list, expected))
    assert fitted.predict_proba(new).round().tolist() == [[1, 0, 1], [0, 0, 0], [0, 1, 0]]
    assert fitted.score(new, expected) == 1


def test_two_classes_have_one_score_and_rows_that_sum_to_one(clf):
    probabilities = clf.predict_proba(TEXTS)
    assert probabilities.sum(1) == pytest.approx(1, abs=1e-12)
    assert special.expit(clf.decision_function(TEXTS)) == pytest.approx(
        probabilities[:, 1], abs=1e-5
    )
    assert (clf.predict([]).shape, clf.predict_proba([]).shape) == ((0,), (0, 2))
    for prediction, label in zip(clf.explain(TEXTS), clf.predict(TEXTS), strict=True):
        assert prediction.label == label
        assert_additive(prediction)


@pytest.mark.parametrize(
    "given",
    [
        lambda: (
            pd.Series(X, np.random.default_rng(0).permutation(60)),
            pd.Series(Y, range(60, 0, -1)),
        ),
        lambda: (iter(X), (label for label in Y)),
        lambda: (pd.DataFrame({"review": X}), pd.DataFrame({"label": Y})),
        lambda: (["", *X[::-1], " \n"], ["neg", *Y[::-1], "pos"]),
    ],
    ids=["shuffled index", "iterators", "frames", "reversed with blanks"],
)
def test_texts_and_labels_pair_by_position(clf, given):
    found = quick(lexicon=CUES).fit(*given()).predict_proba(TEXTS)
    np.testing.assert_array_equal(found, clf.predict_proba(TEXTS))


@pytest.mark.parametrize(
    "wrap", [iter, tuple, np.array, pd.DataFrame, lambda texts: pd.Series(texts, [9, 3], "string")]
)
def test_any_column_of_texts_can_be_predicted(clf, wrap):
    assert clf.predict(wrap(NEW)).tolist() == ["pos", "neg"]
    assert clf.score(wrap(NEW), iter(["pos", "neg"])) == 1


def test_unequal_lengths_are_refused_with_both_counts(clf):
    for method in (quick().fit, clf.score):
        with pytest.raises(ValueError, match="60 texts and 59 labels"):
            method(iter(X), iter(Y[1:]))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["good", None], "Text 1 is"),
        (pd.Series(["good", np.nan]), "Text 1 is"),
        (pd.Series(["good", pd.NA], dtype="string"), "Text 1 is"),
        (pd.DataFrame({"text": [None, "good"]}), "Text 0 is"),
        (pd.DataFrame({"title": NEW, "body": NEW}), '"title", "body"'),
        ({"text": NEW}, 'columns "text"'),
        ("ab", "not one string"),
    ],
)
def test_missing_texts_and_tables_are_refused(clf, texts, message):
    with pytest.raises(SanaError, match=message):
        quick().fit(texts, ["pos", "neg"])
    with pytest.raises(ValueError, match=message):
        clf.predict(texts)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["pos", None], "y has 1 class"),
        ([["pos"], ["neg", np.nan]], "Label 1 is a list with a missing value"),
        (["pos", 1], "mix text and numbers"),
        ([0.5, 1.5], "continuous"),
        (["pos", "pos"], "at least two classes"),
    ],
)
def test_unusable_labels_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(NEW, y)


def test_one_example_a_class_trains_and_says_that_nothing_was_measured(caplog):
    fitted = Classifier(CUES, settings=TINY).fit(["a good film", "a bad film"], ["pos", "neg"])
    assert "Nothing could be measured" in caplog.text
    assert fitted.report_.validation == {"rows": 0}
    assert fitted.predict(["a superb film", "a dull film"]).tolist() == ["pos", "neg"]


def test_a_deep_copy_answers_the_same_and_stands_alone(clf):
    twin = copy.deepcopy(clf)
    np.testing.assert_array_equal(twin.predict_proba(TEXTS), clf.predict_proba(TEXTS))
    assert twin.fit(X, [label[::-1] for label in Y]).predict(NEW).tolist() == ["sop", "gen"]
    assert clf.predict(NEW).tolist() == ["pos", "neg"]


NEW_PROCESS = """
import json, pickle, sys
from sklearn.base import clone

loaded, texts, x, y = pickle.load(sys.stdin.buffer)
written = []

def record(event, arguments):
    if event in ("os.mkdir", "tempfile.mkstemp") or (event == "open" and arguments[2] & 3):
        written.append(str(arguments[0]))

import sana.runs.bundle  # Libraries may write their own caches on import.
sys.addaudithook(record)
again = clone(loaded).fit(x, y)
again.explain(texts)
answers = [model.predict_proba(texts).tolist() for model in (loaded, again)]
facts = {"answers": answers, "written": list(written), "report": loaded.report_.validation}
print(json.dumps(facts | {"modules": [name.partition(".")[0] for name in sys.modules]}))
"""


@pytest.fixture(scope="module")
def elsewhere(clf, tmp_path_factory):
    """What a new process finds when it unpickles the model, and then fits a clone."""
    folder = tmp_path_factory.mktemp("elsewhere")
    done = subprocess.run(
        [sys.executable, "-B", "-c", NEW_PROCESS],
        input=pickle.dumps((clf, TEXTS, X, Y)),
        capture_output=True,
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder)},
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout) | {"left": list(folder.iterdir())}


def test_a_new_process_gives_the_same_answers(clf, elsewhere):
    assert elsewhere["answers"] == [clf.predict_proba(TEXTS).tolist()] * 2
    assert elsewhere["report"] == clf.report_.validation


def test_neither_tfx_nor_beam_is_imported(elsewhere):
    assert "tensorflow" in elsewhere["modules"]
    heavy = {"tfx", "apache_beam", "tensorflow_transform", "ml_metadata"}
    assert heavy.isdisjoint(elsewhere["modules"])


def test_nothing_is_written_before_save(elsewhere):
    assert (elsewhere["written"], elsewhere["left"]) == ([], [])


def test_a_notebook_shows_users_text_as_text():
    labels = [MARKUP if label == "pos" else label for label in Y]
    fitted = quick(lexicon={MARKUP: ["good", "<b>"]}).fit([f"{t} {MARKUP}" for t in X], labels)
    predictions = fitted.explain([f"good {MARKUP} <script> &amp;"] * 60)
    for shown in (predictions._repr_html_(), predictions[0]._repr_html_()):
        assert html.escape(MARKUP) in shown
        assert ">good</span>" in shown
        assert "<img" not in shown
        assert "<script" not in shown
    assert predictions._repr_html_().count("<summary>and 10 more</summary>") == 1

    page, frame = fitted.report_.html, fitted.report_._repr_html_()
    assert "&lt;img src=x" in page
    assert "<img" not in page
    assert frame.startswith("<iframe sandbox ")
    assert frame.count("<") == 2
    assert html.unescape(frame.split('"')[1]) == page


def test_the_pipeline_agrees_under_cross_validation_in_any_row_order(on_tickets, signed):
    served = sana.load(signed.run)
    assert on_tickets.classes_.tolist() == served.classes == sorted(TOPIC_CUES)
    found = on_tickets.predict_proba(signed.texts)
    np.testing.assert_allclose(found, served.probabilities(signed.texts), atol=1e-3)
    assert on_tickets.report_.validation == pytest.approx(signed.result["validation"])
    assert on_tickets.report_.verdict["findings"][2:] == signed.result["verdict"]["findings"][2:]


def test_the_pipeline_agrees_under_the_papers_rule_in_any_row_order(reference):
    fitted = Classifier(reference.cues, settings=reference.settings)
    fitted.fit(*zip(*reviews(1200)[::-1], strict=True))
    texts = [*TEXTS, "good bad", "the film"]
    expected = sana.load(reference.run).probabilities(texts)
    np.testing.assert_allclose(fitted.predict_proba(texts), expected, atol=1e-3)


def test_a_pipelines_run_loads_as_an_estimator(signed):
    loaded, served = Classifier.load(signed.run), sana.load(signed.run)
    assert loaded.predict_proba(TICKETS) == pytest.approx(served.probabilities(TICKETS), abs=1e-5)
    assert loaded.report_.html == (signed.run / "report.html").read_text()
    assert loaded.report_.verdict == signed.result["verdict"]
    assert signed.settings.items() <= loaded.settings.items()


def test_a_saved_run_suits_predict_serve_and_rollback(on_tickets, clf, tmp_path, capfd):
    run, labels = tmp_path / "run", on_tickets.predict(TICKETS).tolist()
    assert on_tickets.save(run) == on_tickets.save(run) == 1
    with pytest.raises(sana.NotPublishedError, match='no longer finds "account"'):
        clf.save(run)
    assert clf.save(run, force=True) == 2
    capfd.readouterr()
    assert main(["predict", str(run), "--json", NEW[0]]) == 0
    assert json.loads(capfd.readouterr().out)["label"] == "pos"

    assert main(["rollback", str(run)]) == 0
    assert RunFolder(run).versions() == [1, 2, 3]
    assert Classifier.load(run).predict(TICKETS).tolist() == labels
    with serving(run, "--embedded") as (rest, _), sana.connect(rest) as client:
        served = [list(p.probabilities.values()) for p in client.predict(TICKETS)]
    np.testing.assert_allclose(served, on_tickets.predict_proba(TICKETS), atol=1e-5)


def test_a_model_of_noise_is_not_saved(tmp_path):
    labels = random.Random(0).sample(Y, len(Y))
    fitted = Classifier(settings=QUICK | {"data.folds": 5}).fit(X, labels)
    assert fitted.report_.validation["rows"] == 60
    with pytest.raises(sana.NotPublishedError, match="no better than chance"):
        fitted.save(tmp_path / "run")
    assert RunFolder(tmp_path / "run").versions() == []


def test_discarded_models_are_freed_as_more_are_fitted():
    texts, labels = zip(*reviews(20), strict=True)
    settings = TINY | {"training.epochs": 1, "data.folds": 1}
    models = []
    gc.disable()  # As good as what the collector does for old objects.
    try:
        for _ in range(5):
            fitted = sana.Classifier(preset="offline", settings=settings).fit(texts, labels)
            fitted.predict(texts[:1])
            models.append(weakref.ref(fitted._bundle.model))
            del fitted
        assert models[0]() is None
    finally:
        gc.enable()
