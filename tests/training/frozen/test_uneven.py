"""Uneven and missing classes, and long texts, with the real default encoder."""

import numpy as np
import pytest

import sana
from news import LIST, news
from sana.training.classification.class_shares import with_given
from sana.training.frozen.mixture import fit_mixture, least_shares, recentred
from support import run_job, write_csv

QUICK = {"training.epochs": 2, "adaptation.epochs": 1, "data.folds": 2}
TEXTS, TRUTH = map(np.array, news(400))
TEST, TEST_TRUTH = map(np.array, news(80, seed=1))


def fitted(texts, y=None, lexicon=LIST, classes=None, **settings):
    settings = QUICK | {key.replace("__", "."): value for key, value in settings.items()}
    return sana.Classifier(lexicon, settings=settings, classes=classes).fit(texts, y)


def recalls(answers):
    return {name: np.mean(np.array(answers)[name == TEST_TRUTH] == name) for name in LIST}


@pytest.mark.parametrize("shares", [(0.8, 0.1, 0.1), (1 / 3, 1 / 3, 1 / 3)])
def test_the_mixture_finds_the_shares(shares):
    generator = np.random.default_rng(0)
    truth = generator.choice(3, 2000, p=shares)
    logits = 3.5 * np.eye(3)[truth] + generator.normal(size=(2000, 3))
    logits = recentred(logits - logits.mean(0), logits[:0], logits[:0])
    found, estimate, _ = fit_mixture(
        logits, logits.argmax(1), logits[:0], logits[:0], np.full(3, np.nan)
    )
    assert (found.argmax(1) == truth).mean() > 0.97
    assert estimate == pytest.approx(shares, abs=0.06)


def test_given_shares_decide_how_many_texts_each_class_gets():
    logits = np.random.default_rng(0).normal(size=(2000, 3))  # They show no classes at all.
    given = np.array([0.8, np.nan, 0.05])
    found, shares, _ = fit_mixture(logits, logits.argmax(1), logits[:0], logits[:0], given)
    assert shares == pytest.approx([0.8, 0.15, 0.05])
    assert np.bincount(found.argmax(1)) / 2000 == pytest.approx(shares, abs=0.02)


def test_a_class_dominates_only_if_its_hits_and_its_logits_both_say_so():
    generator = np.random.default_rng(0)

    def least(shares, hit_rates):
        truth = np.eye(3)[generator.choice(3, 3000, p=shares)]
        logits = 3.5 * truth + generator.normal(size=truth.shape)
        return least_shares(
            logits, (generator.random(truth.shape) < truth * hit_rates + 0.02).sum(0)
        )

    # The common class has 0.8 * 0.2 + 0.02 hits a text, of 0.2 + 3 * 0.02.
    wanted = [0.18 / 0.26, np.nan, np.nan]
    assert least((0.8, 0.1, 0.1), 0.2) == pytest.approx(wanted, abs=0.03, nan_ok=True)
    assert np.isnan(least((1 / 3,) * 3, (0.6, 0.1, 0.1))).all()


def test_a_pool_that_is_nearly_all_one_class():
    chosen = (TRUTH == "Sport") | (np.arange(len(TRUTH)) < 44)
    classifier = fitted(TEXTS[chosen])
    assert classifier.score(TEXTS[chosen], TRUTH[chosen]) > 0.95
    assert min(recalls(classifier.predict(TEST)).values()) > 0.85


@pytest.mark.parametrize("has_pool", [True, False])
def test_a_class_with_words_and_no_labels_is_still_predicted(has_pool):
    is_labelled = (TRUTH != "Weather") & (np.arange(len(TRUTH)) < 280)
    kept, y = is_labelled | has_pool, np.where(is_labelled, TRUTH.astype(object), None)
    classifier = fitted(TEXTS[kept], y[kept], classes=list(LIST))
    assert min(recalls(classifier.predict(TEST)).values()) > 0.7


def test_old_classes_do_not_fade_when_new_rows_lack_them(tmp_path):
    rows = list(zip(TEXTS.tolist(), TRUTH.tolist(), strict=True))
    fitted(TEXTS[:60], TRUTH[:60], None).save(tmp_path / "first")
    later = write_csv(tmp_path / "later.csv", [row for row in rows[60:] if row[1] != "Weather"])
    run_job(later, tmp_path / "second", start_from=tmp_path / "first")
    answers = [found.label for found in sana.load(tmp_path / "second").predict(TEST)]
    assert min(recalls(answers).values()) > 0.8


def test_given_shares_move_the_odds_by_their_ratio():
    def log_odds(**settings):
        classifier = fitted(TEXTS[:60], TRUTH[:60], None, **settings)
        logits = classifier.decision_function(TEST[:3])
        return logits[:, 2] - logits[:, 1]  # Weather against Sport, which are 1 to 2 in the labels.

    moved = log_odds(data__class_shares={"weather": 0.8, "Sport": 0.1}) - log_odds()
    assert moved == pytest.approx([np.log(8 / 0.5)] * 3, abs=0.1)
    assert with_given(np.array([0.6, 0.2, 0.2]), np.array([np.nan, np.nan, 0.6])) == pytest.approx(
        [0.3, 0.1, 0.6]
    )


@pytest.mark.parametrize(
    ("shares", "message"),
    [({"Sprot": 0.5}, 'nearest is "Sport"'), ({"Sport": 0.7, "Cooking": 0.4}, "add up to 1.1")],
)
def test_impossible_shares_are_refused(shares, message):
    with pytest.raises(sana.SanaError, match=message):
        fitted(TEXTS[:12], data__class_shares=shares)


def test_a_passage_counts_wherever_it_stands():
    filler, labels = "They wrote about it again today. " * 25, TRUTH[:12]
    classifier = fitted(
        [f"{text}. {filler}" for text in TEXTS[:12]], labels, None, ngrams__enabled=False
    )
    passage = "Thunder and snow, then fog and rain, said the forecast. " * 3
    assert classifier.predict([passage + filler, filler + passage]).tolist() == ["Weather"] * 2
