"""Judging sources of weak labels, on made-up votes whose true accuracy is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sana.training.frozen.source_trust import judge_sources

TEXTS, CLASSES = 1500, 3


class World:
    """True classes, and a model whose logits are right about three times in four."""

    def __init__(self, shares=(1 / 3,) * 3):
        self.random = np.random.default_rng(0)
        self.truth = self.random.choice(CLASSES, TEXTS, p=shares)
        self.table = self.truth[:, None] == np.arange(CLASSES)
        self.logits = 1.4 * (1.4 * self.table + self.random.normal(size=self.table.shape))

    def source(self, knows, of=None):
        """Knows this share of the answers, and guesses the rest."""
        guesses = self.random.integers(0, CLASSES, TEXTS)
        return np.where(
            self.random.random(TEXTS) < knows, self.truth if of is None else of, guesses
        )

    def judge(self, *sources, labelled=0, logits=None):
        labels = self.table & (np.arange(TEXTS) < labelled)[:, None]
        logits = self.logits if logits is None else logits
        return judge_sources(np.stack(sources, 1), labels, logits, np.zeros_like)

    def accuracy(self, judged):
        return np.mean(judged.belief.argmax(1) == self.truth)


@pytest.mark.parametrize("shares", [(1 / 3,) * 3, (0.8, 0.15, 0.05)])
def test_trust_follows_quality_and_chance_gets_none(shares):
    world = World(shares)
    good, fair = world.source(0.9), world.source(0.5)
    judged = world.judge(good, fair, world.source(0), np.zeros(TEXTS, int))
    assert judged.trust[0] > 0.65 > judged.trust[1] > 0.2
    assert judged.trust[2:].tolist() == [0, 0]
    assert world.accuracy(judged) > np.mean(good == world.truth) - 0.01


def test_copies_of_a_poor_source_do_not_outvote_a_good_one():
    world = World()
    poor, good = world.source(0.3), world.source(0.85)
    judged = world.judge(good, poor, poor, world.source(0.95, of=poor), poor)
    assert judged.trust[0] > 0.7
    assert judged.trust[1:].max() < 0.45
    assert world.accuracy(judged) > world.accuracy(world.judge(good, poor)) - 0.02


def test_a_rule_that_gives_one_class_is_judged_by_where_it_is_silent():
    world = World()
    fires = world.random.random(TEXTS) < np.where(world.truth == 0, 0.4, 0.01)
    noise = world.random.random(TEXTS) < 0.15
    judged = world.judge(np.where(fires, 0, CLASSES), np.where(noise, 0, CLASSES))
    assert judged.trust[0] > 0.75
    assert judged.trust[1] == 0
    assert (judged.belief.argmax(1)[fires] == 0).mean() > 0.9


def test_a_source_that_leans_toward_a_class_does_not_change_the_shares():
    world = World()
    # It gives the first class to the texts of the others that look most like it.
    leaning = np.where(world.logits[:, 0] + 0.2 > world.logits.max(1), 0, world.truth)
    assert np.mean(leaning == 0) > 0.4
    judged = world.judge(leaning)
    assert np.mean(judged.belief[:, 0]) < np.mean(leaning == 0) - 0.03


def test_true_labels_expose_a_source_that_shares_the_models_mistakes():
    world = World()
    wrong = world.source(0.4)
    logits = 4.0 * (wrong[:, None] == np.arange(CLASSES))
    assert world.judge(wrong, logits=logits).trust[0] > 0.85
    assert world.judge(wrong, logits=logits, labelled=600).trust[0] < 0.6


@given(st.integers(1, 12), st.integers(1, 3), st.integers(2, 4), st.integers(0, 99))
def test_any_votes_give_probabilities_and_trust_from_0_to_1(texts, sources, classes, seed):
    random = np.random.default_rng(seed)
    votes = random.integers(seed % 3, classes + 1, (texts, sources))
    labels = random.integers(0, 2 * classes, texts)[:, None] == np.arange(classes)
    judged = judge_sources(votes, labels, random.normal(size=labels.shape) * seed, np.zeros_like)
    np.testing.assert_allclose(judged.belief.sum(1), 1, rtol=1e-5)
    assert ((judged.trust >= 0) & (judged.trust <= 1)).all()
