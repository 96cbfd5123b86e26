import numpy as np
import pytest
from scipy import special

from sana.models.classifier.calibration import Calibration
from sana.training.classification.calibration import Truth, best_thresholds, weigh_paths


@pytest.mark.parametrize("multi_label", [False, True])
def test_it_recovers_the_true_mix_and_keeps_its_prior_without_rows(multi_label):
    random = np.random.default_rng(0)
    paths = random.normal(size=(3, 20_000, 3))
    logits = 0.5 * paths[0] + 2 * paths[1] + 1.5 * paths[2] + [0.5, 0, -0.5]
    if multi_label:
        labels = random.random(logits.shape) < special.expit(logits)
    else:
        labels = (logits + random.gumbel(size=logits.shape)).argmax(1)[:, None] == np.arange(3)
    prior = Calibration.fixed(1, 1, 3)
    found, votes = weigh_paths(prior, paths, Truth(labels, np.ones(3), multi_label))
    assert [found.attention, found.ngrams, votes] == pytest.approx([0.5, 2, 1.5], abs=0.06)
    assert found.offsets == pytest.approx([0.5, 0, -0.5], abs=0.06)
    barely, _ = weigh_paths(prior, paths[:, :2], Truth(labels[:2], np.ones(3), multi_label))
    assert [barely.attention, barely.ngrams] == pytest.approx([1, 1], abs=0.4)
    assert barely.thresholds == [0.5] * 3


def test_thresholds_are_per_label_unless_the_label_is_rare():
    labels = np.arange(300)[:, None] < [100, 30, 2]
    probabilities = np.where(labels, [0.22, 0.9, 0.9], [0.1, 0.72, 0.0])
    assert best_thresholds(probabilities, labels).tolist() == [0.2, 0.75, 0.2]
