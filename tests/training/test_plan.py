import random
from collections import defaultdict

import numpy as np
import pytest

from sana import SanaError
from sana.core.settings import resolve_config
from sana.corpus.labels import UNLABELLED
from sana.corpus.splits import text_key
from sana.training.path import fit
from sana.training.plan import make_plan
from support import TOPICS, annotated, dataset, encoded, reviews, tickets, tiny_config, untrained

ROWS = tickets(200)


def test_each_text_is_judged_once_with_its_duplicates_and_then_learned():
    plan = make_plan(dataset(ROWS), None, tiny_config())
    folds_of = defaultdict(set)
    for (text, _), fold in zip(ROWS, plan.folds, strict=True):
        folds_of[" ".join(text.lower().split())].add(fold)
    assert len(folds_of) < len(set(ROWS)) < len(ROWS)
    assert {len(folds) for folds in folds_of.values()} == {1}
    assert sorted(plan.judged) == list(range(len(ROWS)))
    assert plan.trained.all()

    *folds, last = plan.split(encoded(untrained(tiny_config(), TOPICS), ROWS).take(plan.order))
    assert (len(folds), len(last.train), len(last.judged)) == (5, len(ROWS), 0)
    for train, judged in folds:
        assert len(train) + len(judged) == len(ROWS)
        assert set(train.per_row["key"]).isdisjoint(judged.per_row["key"])
        assert set(train.per_row["label"]) == set(judged.per_row["label"]) == set(range(5))


def test_the_training_order_ignores_the_order_given():
    shuffled = random.Random(0).sample(ROWS, len(ROWS))
    first, second = (
        [rows[place] for place in make_plan(dataset(rows), None, tiny_config()).order]
        for rows in (ROWS, shuffled)
    )
    assert first == second


def test_validation_rows_are_only_judged():
    held = tickets(50, seed=1)
    plan = make_plan(dataset(ROWS), dataset(held), tiny_config())
    assert plan.trained.tolist() == [True] * len(ROWS) + [False] * len(held)
    ((train, judged),) = plan.split(
        encoded(untrained(tiny_config(), TOPICS), ROWS + held).take(plan.order)
    )
    for rows, pairs in ((train, ROWS), (judged, held)):
        assert sorted(rows.per_row["key"].tolist()) == sorted(text_key(text) for text, _ in pairs)


def test_validation_rows_that_a_model_learns_are_not_judged(caplog):
    rows = list(dict.fromkeys(reviews(80)))
    train, earlier, fresh = rows[:40], rows[40:50], rows[50:]
    shouted = [(text.upper(), label) for text, label in train[:20]]
    data, offered = [*train, (fresh[0][0], UNLABELLED)], [*shouted, *earlier, *fresh]
    seen = {text_key(text) for text, _ in earlier}
    plan = make_plan(dataset(data), dataset(offered), tiny_config(), seen)
    assert sorted([*data, *offered][place] for place in plan.judged) == sorted(fresh)
    assert np.flatnonzero(plan.trained).tolist() == list(range(len(train)))
    assert f"learns 30 of the {len(offered)} validation rows" in caplog.text

    plan = make_plan(dataset(train), dataset(shouted), tiny_config())
    assert sorted(plan.judged) == np.flatnonzero(plan.trained).tolist() == list(range(len(train)))


@pytest.mark.parametrize(("texts", "judged"), [(2500, 2500), (5000, 500), (40_000, 2000)])
def test_a_frozen_encoder_is_judged_on_every_row_up_to_a_size(texts, judged):
    rows = dataset((f"text {number}", "ab"[number % 2]) for number in range(texts))
    plan = make_plan(rows, None, resolve_config())
    assert len(plan.judged) == pytest.approx(judged, rel=0.1)
    assert plan.trained.all() == (texts == judged)


def test_validation_rows_with_a_new_label_are_refused():
    with pytest.raises(SanaError, match='training rows lack \\("other"\\)'):
        fit(annotated(reviews(10), tiny_config(), validation=[("odd", "other")]), tiny_config())


def test_few_judged_rows_choose_by_loss_and_many_by_accuracy():
    entries = [
        {"validation": {"accuracy": accuracy, "task_loss": loss}}
        for accuracy, loss in ((0.9, 0.5), (0.8, 0.3), (0.7, 0.6))
    ]
    plans = [make_plan(dataset(reviews(count)), None, tiny_config()) for count in (200, 40, 2)]
    assert [entries.index(plan.best(entries)) for plan in plans] == [0, 1, 2]
    assert np.all(plans[-1].trained)
