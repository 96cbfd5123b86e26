import pytest
import sacrebleu

from pairs import reversals
from sana.analysis.evaluation.text_metrics import by_source_length, chance_figures, text_metrics

TARGETS = [target for _, target in reversals(60)]
HALF_RIGHT = [(t if n % 2 else "Eins Zwei Drei.", t) for n, t in enumerate(TARGETS)]


def test_the_scores_are_sacrebleus():
    found, outputs = text_metrics(HALF_RIGHT), [output for output, _ in HALF_RIGHT]
    assert found["bleu"] == sacrebleu.corpus_bleu(outputs, [TARGETS]).score
    assert found["chrf"] == sacrebleu.corpus_chrf(outputs, [TARGETS]).score
    assert found["exact_match"] == 0.5


def test_a_script_without_spaces_is_scored_by_character():
    assert 50 < text_metrics([("我喜欢这部电影", "我喜欢这部电视")])["bleu"] < 100


def test_groups_by_length():
    groups = by_source_length(HALF_RIGHT, [51, 10] * 30)
    assert [(group["words"], group["rows"]) for group in groups] == [("1-10", 30), ("over 50", 30)]
    assert groups[0]["bleu"] == pytest.approx(100)
    assert groups[1]["bleu"] < 20


@pytest.mark.parametrize(
    ("pairs", "passes"),
    [
        (HALF_RIGHT, True),
        ([("Eins Zwei Drei.", target) for target in TARGETS], False),
        (list(zip(TARGETS, TARGETS[::-1], strict=True)), False),
    ],
)
def test_only_a_model_that_reads_its_source_beats_chance(pairs, passes):
    figures = chance_figures(pairs)
    assert (figures["row_chrf"] > figures["chance_bar"] + 1e-9) == passes
