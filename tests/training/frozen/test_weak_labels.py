"""Training from weak labels and with weights. The classes are codes, so only votes explain them."""

import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import sana
from news import TOPICS, news
from sana.core.run_folder import RunFolder
from sana.corpus.reading.options import ReadOptions
from sana.training.frozen import training
from support import TINY, reviews, run_job

CODES = dict(zip(TOPICS, range(len(TOPICS)), strict=True))
TEXTS, TRUTH = news(160)
TEST_TEXTS, TEST_TRUTH = news(60, seed=1)
NUMBERS, TEST_NUMBERS = ([CODES[name] for name in names] for names in (TRUTH, TEST_TRUTH))
QUICK = {"training.epochs": 2, "adaptation.rounds": 0, "data.folds": 2}


def source(knows, seed, answers=1.0):
    generator = random.Random(seed)
    votes = [n if generator.random() < knows else generator.randrange(len(CODES)) for n in NUMBERS]
    return [vote if generator.random() < answers else None for vote in votes]


VOTES = pd.DataFrame({"llm": source(0.8, 0), "rule": source(0.9, 1, 0.4), "dice": source(0, 2)})


def fitted(y=None, texts=TEXTS, **arguments):
    return sana.Classifier(settings=QUICK).fit(texts, y, **arguments)


def test_votes_alone_give_the_classes_and_a_model_that_claims_no_accuracy():
    classifier = fitted(weak_labels=VOTES.rename(columns={"dice": "<dice>"}))
    assert classifier.classes_.tolist() == sorted(CODES.values())
    assert classifier.score(TEST_TEXTS, TEST_NUMBERS) > 0.9
    assert classifier.report_.validation == {"rows": 0}
    assert "&lt;dice&gt;" in classifier.report_.html
    llm, rule, dice = classifier._bundle.record["sources"]
    assert (llm["name"], llm["coverage"], rule["texts"]) == ("llm", 1, VOTES["rule"].count())
    assert min(llm["trust"], rule["trust"]) > 0.6
    assert dice["trust"] < 0.05  # By luck, these 160 throws are right 44% of the time.


def test_votes_for_several_labels():
    texts = [
        f"{a} {b}" for a, b in zip(TEXTS[:80], random.Random(0).sample(TEXTS, 80), strict=True)
    ]
    truth = [
        sorted({n for t, n in zip(TEXTS, NUMBERS, strict=True) if t in both}) for both in texts
    ]
    classifier = fitted(texts=texts + TEXTS, weak_labels={"llm": truth + [[n] for n in NUMBERS]})
    assert classifier.score(TEST_TEXTS, [[n] for n in TEST_NUMBERS]) > 0.8
    assert np.mean([len(answer) for answer in classifier.predict(texts)]) > 1.3


def test_with_every_label_known_the_sources_are_only_judged():
    classifier = fitted(NUMBERS, weak_labels=VOTES.assign(mute=None))
    llm, _, dice, mute = classifier._bundle.record["sources"]
    assert llm["trust"] == pytest.approx(cohen_kappa_score(NUMBERS, VOTES["llm"]), abs=0.01)
    assert (dice["trust"], mute["trust"], mute["coverage"]) == (0, 0, 0)


def test_a_fold_learns_nothing_from_its_judged_texts(monkeypatch):
    seen, solve = [], training.solve
    monkeypatch.setattr(training, "solve", lambda *given: seen.append(given) or solve(*given))
    # The first texts come twice: with a label, and with votes.
    votes = {"llm": [None] * 20 + VOTES["llm"].tolist()}
    classifier = fitted(NUMBERS[:20] + [None] * len(TEXTS), TEXTS[:20] + TEXTS, weak_labels=votes)
    assert classifier.report_.validation["rows"] == 20
    states, fold = seen[0]
    keys, has_vote = states.words.per_row["key"], fold.weak_labels.votes[:, 0] >= 0
    is_judged = fold.labels.any(1) & ~np.isin(np.arange(len(keys)), fold.labelled)
    assert is_judged.any()
    assert has_vote[is_judged].all()
    assert not np.isin(keys[fold.unlabelled][has_vote[fold.unlabelled]], keys[is_judged]).any()
    labels = np.where(is_judged[:, None], np.roll(fold.labels, 1, 1), fold.labels)
    changed = solve(states, replace(fold, labels=labels))
    np.testing.assert_array_equal(changed.source_trust, solve(states, fold).source_trust)


def test_weight_0_is_leaving_the_row_out():
    weights = np.arange(60) % 4 > 0
    labels = np.where(weights, TRUTH[:60], "slip")
    weighted = fitted(labels, TEXTS[:60], sample_weight=weights * 1.0)
    plain = fitted(labels[weights], np.array(TEXTS[:60])[weights])
    np.testing.assert_array_equal(*(c.predict_proba(TEST_TEXTS) for c in (weighted, plain)))


@pytest.mark.parametrize("settings", [{}, TINY | {"training.epochs": 8}])
def test_heavy_rows_outweigh_more_light_ones(settings):
    texts, labels = map(list, zip(*reviews(150), strict=True))
    flipped = [
        {"pos": "a", "neg": "b"}[x] if n < 50 else {"pos": "b", "neg": "a"}[x]
        for n, x in enumerate(labels)
    ]
    classifier = sana.Classifier(settings=settings | {"adaptation.rounds": 0, "data.folds": 1})
    classifier.fit(texts, flipped, sample_weight=[1] * 50 + [0.01] * 100)
    test, truth = zip(*reviews(40, seed=1), strict=True)
    assert classifier.score(test, [{"pos": "a", "neg": "b"}[label] for label in truth]) > 0.8


def test_a_recurrent_encoder_refuses_weak_labels():
    with pytest.raises(sana.SanaError, match="Weak labels need a pretrained encoder"):
        sana.Classifier(settings=TINY).fit(TEXTS, weak_labels=VOTES)


def test_a_run_keeps_its_columns_and_scores_no_text_that_votes_taught(tmp_path):
    VOTES.assign(text=TEXTS, w=2).to_csv(data := tmp_path / "data.csv", index=False)
    test = pd.DataFrame({"text": TEST_TEXTS + TEXTS[:9], "label": TEST_NUMBERS + NUMBERS[:9]})
    flags = ReadOptions(weak_label_column="llm,rule,dice", weight_column="w")
    result = run_job(data, first := tmp_path / "first", read=flags, test=test, settings=QUICK)
    record = RunFolder(first).record(1)
    assert result["test"]["rows"] == sum(text not in TEXTS for text in TEST_TEXTS)
    assert result["test"]["accuracy"] > 0.9
    assert not record["validation"]["rows"]
    run_job(data, second := tmp_path / "second", start_from=first)
    assert [s["name"] for s in RunFolder(second).record(1)["sources"]] == list(VOTES)
