from collections import Counter

import pytest

from sana.core.config import DataSettings
from sana.corpus.splits import assign_folds, held_out_keys, keys_by_class, text_key
from support import tickets


def keys(count):
    return {name: {text_key(f"{name} {index}") for index in range(count)} for name in "ab"}


def test_rows_keep_their_side_as_data_is_added():
    small, large = (held_out_keys(keys(count), DataSettings()) for count in (500, 2000))
    assert small == large & set().union(*keys(500).values())
    assert 340 < len(large) < 460
    assert large != held_out_keys(keys(2000), DataSettings(split_seed=1))


@pytest.mark.parametrize("seed", range(20))
def test_every_class_keeps_a_training_row(seed):
    classes = keys(2) | {"lone": {text_key("only")}}
    held = held_out_keys(classes, DataSettings(split_seed=seed, validation_share=0.4))
    assert [len(members & held) for members in classes.values()] == [1, 1, 0]


@pytest.mark.parametrize("seed", range(5))
def test_few_texts_are_all_judged_in_stratified_folds(seed):
    classes = keys_by_class((text_key(text), label) for text, label in tickets(200))
    folds = assign_folds(classes, DataSettings(split_seed=seed))
    for members in [*classes.values(), folds.of_key]:
        sizes = Counter(folds.of_key[key] for key in members)
        assert len(sizes) == 5
        assert max(sizes.values()) - min(sizes.values()) <= 1
    assert "5-fold cross-validation, and every row learned" in folds.describe()


@pytest.mark.parametrize(("count", "folds"), [(2000, 5), (200, 1)])
def test_many_texts_or_one_fold_hold_a_share_out(count, folds):
    found = assign_folds(keys(count), DataSettings(folds=folds))
    assert found.of_key == dict.fromkeys(held_out_keys(keys(count), DataSettings()), 0)
    assert "held out for validation" in found.describe()


def test_a_classs_only_text_is_never_judged():
    folds = assign_folds(keys(10) | {"lone": {text_key("only")}}, DataSettings())
    assert folds.of_key.keys() == set().union(*keys(10).values())


@pytest.mark.parametrize("classes", [keys(1), {"a": keys(9)["a"], "b": keys(1)["b"]}])
def test_nothing_is_judged_without_two_texts_in_each_of_two_classes(classes):
    folds = assign_folds(classes, DataSettings())
    assert folds.of_key == {}
    assert folds.describe().startswith("nothing can be measured")


@pytest.mark.parametrize("count", [40, 4000])
def test_texts_that_an_earlier_model_saw_are_never_judged(count):
    seen = set().union(*keys(count // 2).values())
    judged = assign_folds(keys(count), DataSettings(), seen).of_key
    assert len(judged) >= 40
    assert seen.isdisjoint(judged)
