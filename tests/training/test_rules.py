import numpy as np
import pytest

from sana.training.rules import Outcome, Pushes, Verdict, signed_rule
from support import encoded, tiny_config, untrained


def verdict_on(text, listed, pushes, chance):
    config = tiny_config()
    rows = encoded(untrained(config), [(text, "pos")] * len(pushes), listed)
    flat = np.float32(pushes).ravel()
    first = Verdict.untested(rows.per_word["annotation"], 3)
    return signed_rule(first, Pushes(flat, np.full_like(flat, chance)), rows, config.adaptation)


def test_the_signed_rule_on_a_worked_example():
    """ "good" passes in all 10 texts, and "film" in 5 of 10, so the list passes 75% of its tests.

    With 5 more texts at that rate, "good" is at 11/12, past the most trust, and "film" at 7/12.
    """
    pushes = [[1, sign, sign, 9] for sign in [1, -1] * 5]
    verdict = verdict_on("good film film a", ["good", "film"], pushes, chance=0.5)
    assert verdict.steering.annotation[:4] == pytest.approx([2, 5 / 12, 5 / 12, 0])
    assert verdict.annotation[:8] == pytest.approx([1, 5 / 12, 5 / 12, 0, 1, 5 / 24, 5 / 24, 0])
    assert (verdict.contrast, verdict.steering.unseen_trust) == (3, pytest.approx(1.25))


@pytest.mark.parametrize(
    ("passes", "chance", "trust"), [(8, 0.8, 0), (5, 0.5, 0), (4, 0.1, 5 / 6), (9, 0.8, 1.25)]
)
def test_trust_is_measured_from_the_words_own_chance(passes, chance, trust):
    """Trust is (pass rate - chance) / (1 - chance) / 0.4."""
    verdict = verdict_on("good", ["good"], [[1]] * passes + [[-1]] * (10 - passes), chance)
    assert verdict.steering.annotation == pytest.approx([trust] * 10, abs=1e-5)


def test_an_untested_word_neither_fails_nor_decays():
    verdict = verdict_on("good film", ["good", "film"], [[1, 0]] * 10, chance=0.5)
    assert verdict.outcomes[:2].tolist() == [Outcome.PASSED, Outcome.UNTESTED]
    assert verdict.summary == {"tested_words": 10, "pass_rate": 1}
    assert verdict.annotation.min() == 1
