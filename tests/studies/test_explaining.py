import numpy as np
import pytest
from scipy import special

from sana import Evidence, Prediction
from sana.corpus.lexicons.word_list import WordList
from sana.models.classifier.calibration import Calibration
from sana.serving.runtime.live_predictor import LivePredictor
from sana.serving.runtime.predictor import load_predictor
from sana.studies.explaining.attention_tests import (
    c_shapley,
    permutation_tvds,
    shapley_divergences,
)
from sana.studies.explaining.case import Case, cases_of
from sana.studies.explaining.explainers import GradientTimesInput, explainers, occlusion
from sana.studies.explaining.faithfulness import agreement, deletion_scores, judge
from support import CUES, TEXTS, reviews, tiny_config, untrained


class Adder:
    """Each word is a digit, and `link` turns their sum into a probability."""

    classes = ("no", "yes")

    def __init__(self, link):
        self._link = link

    def probabilities(self, texts):
        found = self._link(np.array([sum(map(int, text.split())) for text in texts]))
        return np.stack([1 - found, found], 1)


def digits(text, link=lambda total: total / 100, attention=None):
    words = text.split()
    evidence = [
        Evidence(text=word, start=2 * at, end=2 * at + 1, attention=share, contribution=0)
        for at, (word, share) in enumerate(zip(words, attention or [0] * len(words), strict=True))
    ]
    nothing = {"probabilities": {}, "logits": {}, "bias": {}, "truncated": False}
    return Case(Adder(link), text, Prediction(label="yes", evidence=evidence, **nothing))


@pytest.fixture(scope="module")
def live(whole):
    return LivePredictor(whole)


def test_a_model_in_memory_answers_as_its_export_does(live, exported):
    assert live.probabilities(TEXTS) == pytest.approx(load_predictor(exported).probabilities(TEXTS))


def test_deletion_on_a_worked_example():
    """Of ten words, the five cuts take 1, 1, 1, 2 and 5, which are worth 9, 9, 9, 17 and 35."""
    case = digits("3 9 0 8 1 7 2 6 4 5")
    scores = occlusion(case)
    assert scores == pytest.approx([int(word) / 100 for word in case.words])
    assert deletion_scores(case, scores) == pytest.approx((0.158, 0.45 - 0.158))


def test_agreement_is_average_precision_over_the_words_that_a_span_touches():
    case, scores = digits("1 1 1 1"), np.array([4, 3, 2, 1])
    assert agreement(case, scores, [(0, 1), (3, 5)]) == pytest.approx((1 + 2 / 3) / 2)
    assert agreement(case, scores, [(1, 2)]) is None


def test_c_shapley_of_an_additive_model_is_each_word_times_its_spans_weights():
    """At an end, a word is in spans of 1, 2 and 3 words. In the middle, in 1, 2, 3, 2 and 1 of 1
    to 5 words."""
    case = digits("4 0 2 0 0", lambda total: np.exp(total - 9), [0.5, 0.125, 0.125, 0.125, 0.125])
    weights = np.array([2 / (n * (n + 1) * (n + 2)) for n in range(1, 6)])
    values = np.array([4 * weights[:3].sum(), 0, 2 * weights @ [1, 2, 3, 2, 1], 0, 0])
    assert c_shapley(case) == pytest.approx(values)
    shares = values / values.sum()
    assert shapley_divergences([case]) == pytest.approx(
        {
            "attention": special.rel_entr(shares, [0.5, *[0.125] * 4]).sum(),
            "even": special.rel_entr(shares, 0.2).sum(),
        }
    )


def test_shuffling_attention_matters_unless_it_is_even(trained):
    texts = ["the film was great and so", "a dull story", "good"]
    attention_only = trained.model.copy()
    attention_only.complete(None, Calibration.fixed(1.0, 0.0, 2))
    found = permutation_tvds(attention_only, texts)
    assert found[:, 0].tolist() == [6, 3, 1]
    assert found[0, 1] > 1e-4
    assert found[2, 1] == 0
    even = untrained(tiny_config(model__attention=False))
    assert not permutation_tvds(even, texts)[:, 1].any()


def test_gradient_times_input_matches_a_finite_difference(whole):
    """Scaling a word's vector by 1 + h moves the logit by h times its product."""
    model, text = whole.copy(), "the great plot"
    model.complete(None, whole.calibration)
    (case,) = cases_of(LivePredictor(model), [text])

    def logit(scale):
        network = model.copy()
        table, ids = (
            network.encoder.embeddings.numpy(),
            [model.encoder.blueprint.words.index(w) + 2 for w in text.split()],
        )
        table[ids[1]] *= scale
        network.encoder.embeddings.assign(table)
        logits = network(np.int32([ids]))["logits"].numpy()[0] * model.calibration.attention
        return (logits - logits.mean())[model.outline.classes.index(case.prediction.label)]

    slope = (logit(1.01) - logit(0.99)) / 0.02
    assert GradientTimesInput(model)(case)[1] == pytest.approx(slope, rel=0.02, abs=1e-4)


def test_every_method_but_random_finds_the_cue(whole, live):
    texts, cues = [text for text, _ in reviews(12, seed=4)], [*CUES["pos"], *CUES["neg"]]
    spans = {t: [(t.index(c), t.index(c) + 1) for c in cues if c in t.split()] for t in texts}
    cases = cases_of(live, [*texts, ""])
    methods = explainers(whole, WordList(dict.fromkeys(cues, 1.0)))
    found = {name: judge(method, cases, spans) for name, method in methods.items()}
    chance = found.pop("Random")
    assert (chance["texts"], len(found)) == (12, 5)
    for figures in found.values():
        assert figures["auprc"] > 0.9 > 0.6 > chance["auprc"]
        assert figures["comprehensiveness"] > chance["comprehensiveness"] + 0.1
        assert figures["sufficiency"] < chance["sufficiency"]
