"""Training from a word list and unlabelled texts, with the real default encoder."""

import pickle

import numpy as np
import pytest

import sana
from news import LIST, TOPICS, news
from sana.core.run_folder import RunFolder
from sana.corpus.dataset import Dataset
from sana.training.classification.ngram_matrix import phrase_keys
from sana.training.controls import with_controls
from sana.training.fitted import Fitted
from sana.training.path import Annotated
from support import TINY, assert_additive, run_here, write_csv

TEXTS, TRUTH = news(160)
TEST = news(60, seed=1)
QUICK = {"training.epochs": 2, "adaptation.epochs": 2, "data.folds": 2}


def fitted(lexicon=LIST, y=None, texts=TEXTS, classes=None, **settings):
    settings = QUICK | {key.replace("__", "."): value for key, value in settings.items()}
    return sana.Classifier(lexicon, settings=settings, classes=classes).fit(texts, y)


@pytest.fixture(scope="module")
def unlabelled():
    return fitted()


def test_a_list_alone_gives_a_model_that_claims_no_accuracy(unlabelled, tmp_path):
    assert unlabelled.classes_.tolist() == sorted(TOPICS)
    assert unlabelled.score(*TEST) > 0.95
    report = unlabelled.report_
    assert report.validation == {"rows": 0}
    assert "not calibrated" in report.html
    assert "Calibration error" not in report.html
    assert unlabelled.save(tmp_path / "run") == 1
    served = sana.load(tmp_path / "run")
    for prediction in served.predict([*TEST[0][:5], "rain rain oven", ""], all_classes=True):
        assert_additive(prediction)
    for other in (pickle.loads(pickle.dumps(unlabelled)), sana.Classifier.load(tmp_path / "run")):
        np.testing.assert_allclose(
            other.predict_proba(TEST[0]), served.probabilities(TEST[0]), atol=1e-5
        )
    assert all(r["added_rows"] > 100 for r in RunFolder(tmp_path / "run").record(1)["rounds"])


def test_a_category_pushes_toward_its_class_before_any_round():
    codes = {1: LIST["Sport"], 0: LIST["Cooking"], 2: ["heavy rain", "storm"]}
    classifier = fitted(codes, texts=[*TEXTS, "heavy rain"], adaptation__rounds=0)
    assert classifier.predict(["football", "garlic", "heavy rain"]).tolist() == [1, 0, 2]
    for prediction in classifier.explain(["so much heavy rain and football"]):
        assert_additive(prediction)


def test_the_attention_loss_reaches_unlisted_words():
    def attention(classifier):
        (prediction,) = classifier.explain(["They wrote about the striker"])
        return prediction.evidence[-1].attention

    unrefined = {"adaptation__rounds": 0, "training__learning_rate": 1e-9}
    broad = fitted(
        {name: words[:6] for name, words in TOPICS.items()},
        supervision__contrast=8.0,
        **unrefined,
    )
    even = attention(fitted(supervision__weight=0.0, **unrefined))
    assert even == pytest.approx(1 / 5, abs=0.01)
    assert attention(broad) > 1.5 * even
    assert "striker" in broad.report_.html.partition('id="attended"')[2].partition("</table>")[0]


def test_a_wrong_entry_fails_and_the_control_leaves_it(tmp_path):
    wrong = LIST | {"Sport": [*LIST["Sport"], "soup"]}
    tested, control = fitted(wrong), fitted(wrong, adaptation__rule="control")
    tested.save(tmp_path / "run")
    (audit,) = (tmp_path / "run/audits").iterdir()
    failed = audit.read_text().partition("## Never passed\n")[2].splitlines()
    assert [line.split("\t")[0] for line in failed] == ["soup"]
    column = tested.classes_.tolist().index("Sport")
    assert tested.predict_proba(["soup"])[0, column] < control.predict_proba(["soup"])[0, column]
    rounds = [found._bundle.record["rounds"][1] for found in (tested, control)]
    assert rounds[0]["epochs"][-1]["step"] == rounds[1]["epochs"][-1]["step"]
    assert rounds[1]["added_rows"] > 100


def test_only_given_labels_are_scored_and_a_listed_class_needs_none():
    y = [t if i < 16 and t != "Weather" else [None, np.nan][i % 2] for i, t in enumerate(TRUTH)]
    classifier = fitted(y=y)
    assert classifier.report_.validation["rows"] == 12
    assert classifier.predict(["Thunder and snow, then fog"]).tolist() == ["Weather"]


def test_the_report_judges_the_list_by_real_controls(tmp_path):
    codes = {name: index for index, name in enumerate(TOPICS)}
    taught = [f"First the {word}" for words in TOPICS.values() for word in words[:2]]
    y = [code for code in codes.values() for _ in range(2)] + [None] * len(TEXTS)
    lexicon = {codes[name]: words for name, words in LIST.items()}
    classifier, plain = fitted(lexicon, y, taught + TEXTS), fitted(None, y, taught + TEXTS)
    inputs = classifier._bundle._report
    annotated = Annotated(Dataset.of(inputs.rows), None, inputs.word_list)
    model = Fitted(classifier._bundle.model, inputs.history)
    arrays = with_controls(annotated, model, classifier._bundle.config).history.arrays
    own, without = arrays["control-list"]
    assert own.max(1) == pytest.approx([a.confidence for a in classifier._bundle.data.judged])
    assert without.max(1) == pytest.approx([a.confidence for a in plain._bundle.data.judged])
    assert arrays["control-adaptation"][1].shape == own.shape
    classifier.save(tmp_path / "run")
    assert "not measured" not in str(classifier.report_)
    assert sana.Classifier.load(tmp_path / "run").report_ == classifier.report_


def test_the_ngram_path_learns_unlisted_words_from_the_added_texts(unlabelled):
    path, sport = unlabelled._bundle.model.ngrams, sorted(TOPICS).index("Sport")
    places = np.searchsorted(path.keys, phrase_keys(["striker", "pasta"]))
    assert path.kernel[places[0], sport] > 0 > path.kernel[places[1], sport]


def test_one_sided_and_signed_lists():
    one_sided = fitted({"Sport": LIST["Sport"]})
    assert one_sided.predict(["The tennis coach", "Butter in the soup"]).tolist() == [
        "Sport",
        "other",
    ]
    texts = [
        f"The {thing} was {word}"
        for thing in ("film", "hotel", "meal")
        for word in ("lovely", "great", "awful", "dull")
    ]
    signed = fitted({"great": 1, "awful": -0.8}, texts=texts)
    assert signed.predict(["It was wonderful", "It was terrible"]).tolist() == [
        "positive",
        "negative",
    ]


def test_several_labels_without_any_given():
    mixed = [f"{TEXTS[i]}. {TEXTS[i + 2]}" for i in range(80)]
    classifier = fitted(texts=TEXTS + mixed, data__multi_label=True)
    both, one = classifier.predict(["The football referee. A garlic recipe", "rain and storm"])
    assert (both, one) == (["Cooking", "Sport"], ["Weather"])
    assert_additive(classifier.explain(["The football referee. A garlic recipe"])[0])


def test_a_collapse_onto_one_class_is_not_published(tmp_path):
    everything = [{"word": "/[a-z]+/", "category": "Sport", "always": True}]
    with pytest.raises(sana.NotPublishedError, match="100% of the unlabelled texts one class"):
        fitted(everything, classes=list(TOPICS)).save(tmp_path / "run")


def test_a_collapse_is_found_in_the_finished_model_without_a_pool(tmp_path):
    sport = [text for text, topic in zip(TEXTS, TRUTH, strict=True) if topic == "Sport"]
    classifier = fitted(None, [0] * 60 + [1], sport[:61])
    assert classifier.predict(sport[61:]).mean() < 0.1
    for model in (classifier, pickle.loads(pickle.dumps(classifier))):
        with pytest.raises(sana.NotPublishedError, match='% of the labelled texts one class, "0"'):
            model.save(tmp_path / "run")
    data = write_csv(tmp_path / "rows.csv", zip(sport, "a" * 60 + "b", strict=False))
    with pytest.raises(sana.NotPublishedError, match='% of the labelled texts one class, "a"'):
        run_here(data, tmp_path / "run")


def test_an_entry_that_was_not_tested_has_not_passed():
    """Attention reads 6 words of each text, and "frost" is never among them."""
    texts = [text for text in TEXTS if "frost" not in text]
    texts = [*texts, "No rain frost today, only snow and some more fog and then wind"]
    classifier = fitted(LIST | {"Weather": ["rain", "frost"]}, texts=texts, model__attended_words=6)
    records = classifier._bundle._report.history.entries
    assert records["frost"][:3] == (1, 0, 0)
    assert records["rain"].passed > 0
    assert "frost" in classifier.report_.html.partition('id="untested"')[2].partition("</div>")[0]


def test_a_recurrent_encoder_needs_labels_and_says_what_it_leaves_out(caplog):
    with pytest.raises(sana.SanaError, match="needs a pretrained encoder"):
        sana.Classifier(LIST, settings=TINY).fit(TEXTS)
    classifier = sana.Classifier(LIST, settings=TINY | QUICK).fit(TEXTS, TRUTH[:60] + [None] * 100)
    assert "add only to the vocabulary" in caplog.text
    assert classifier.report_.validation["rows"] == 60
