import numpy as np
import pytest
from tiny_checkpoints import write_checkpoint

from sana.training.classification.starting_point import starting_model
from sana.training.path import fit
from sana.training.task import Start
from support import annotated, reviews, tiny_config


@pytest.mark.parametrize("rate", [0.0, 0.01])
def test_pretrained_weights_have_their_own_learning_rate(tmp_path, rate, monkeypatch):
    ranks = iter([1, 0])  # The fine-tuned model is ranked first, and so is kept.
    monkeypatch.setattr("sana.training.path.rank", lambda _: next(ranks))
    config = tiny_config(
        model__encoder="bert",
        model__pretrained=str(write_checkpoint(tmp_path / "bert")),
        training__pretrained_learning_rate=rate,
        training__schedule="linear",
        training__epochs=1,
    )
    rows = annotated(reviews(64), config, validation=reviews(8, seed=1))
    before, after = (
        starting_model(rows.data, rows.word_list, Start(), config),
        fit(rows, config).model,
    )
    for part, moves in (("encoder", rate > 0), ("head", True)):
        pairs = zip(*(getattr(n, part).get_weights() for n in (before, after)), strict=True)
        assert {not np.array_equal(*pair) for pair in pairs} == {moves}
