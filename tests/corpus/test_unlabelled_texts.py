import pytest

import sana
from news import news, write_list
from sana.corpus.lexicons.categories import tie_sides
from sana.corpus.lexicons.word_list import word_list_of
from sana.corpus.reading.options import ReadOptions
from sana.corpus.sources import save_training, saved_splits
from support import write_csv

TEXTS, TOPICS = news(40)


def ties(labels, entries, given=(), has_unlabelled=True):
    return tie_sides(labels, word_list_of(entries), given, has_unlabelled)


def test_categories_name_classes_in_any_case_and_keep_their_spelling():
    found = ties(["spam", "ham"], {"SPAM": ["win"], "Billing": ["invoice"]})
    assert found == (["Billing", "ham", "spam"], {"spam": "spam", "billing": "Billing"}, [])


@pytest.mark.parametrize(
    ("category", "options"),
    [
        ("sporty things", {"has_unlabelled": False}),
        ("sp", {"given": ["food"]}),
    ],
)
def test_a_category_that_matches_no_class_is_named_with_the_nearest(category, options):
    found = ties(["sport", "food"], {category: ["ball"], "food": ["soup"]}, **options)
    assert found.classes == ["food", "sport"]
    assert f'"{category}" matches no class; the nearest is "sport"' in found.warnings[0]


@pytest.mark.parametrize(
    ("label", "category"), [("satisfied", "dissatisfied"), ("Tier 2", "Tier 3"), ("fit", "fits")]
)
def test_a_category_spelled_much_like_a_class_is_a_class_of_its_own(label, category):
    found = ties([label], {label: ["one"], category: ["two"]})
    assert found.classes == sorted([label, category])
    assert found.class_of_side[category.casefold()] == category
    assert f'"{category}" is a class of its own, beside "{label}"' in found.warnings[0]


def test_signs_speak_for_sentiment_classes_only():
    signed = {"good": 1, "bad": -1}
    assert ties(["NEG", "Pos"], signed).class_of_side == {"-": "NEG", "+": "Pos"}
    assert ties(["0", "1"], signed) == (["0", "1"], {}, [])
    assert ties(["negative", "positive"], {"plot": 1}).class_of_side == {}
    with pytest.raises(sana.SanaError, match=r"no label in any row.*--classes"):
        ties([], {"plot": 1})


@pytest.mark.parametrize("form", ["column", "with id", "lines", "blank labels", "json"])
def test_texts_without_labels_are_read_whole(form, tmp_path):
    path = tmp_path / {"lines": "texts.txt", "json": "texts.jsonl"}.get(form, "texts.csv")
    if form == "lines":
        path.write_text("\n".join(TEXTS) + "\n\n")
    elif form == "json":
        path.write_text("\n".join(f'{{"text": "{text}"}}' for text in TEXTS))
    else:
        header = {"column": ["text"], "with id": ["text", "id"]}.get(form, ["text", "label"])
        rows = [(t, n if form == "with id" else "")[: len(header)] for n, t in enumerate(TEXTS)]
        write_csv(path, rows, header)
    report = sana.check(path, lexicon=write_list(tmp_path / "words.tsv"))
    assert (report["rows"], report["unlabelled"], report["errors"]) == (0, 40, [])
    save_training(path, None, path, ReadOptions(), False, tmp_path / "saved")
    rows = saved_splits(tmp_path / "saved")["train"]
    assert [(row.text, row.label) for row in rows] == [(text, "") for text in TEXTS] * 2


def test_check_counts_blank_labels_and_refuses_texts_with_no_class(tmp_path):
    path = write_csv(tmp_path / "some.csv", zip(TEXTS, TOPICS[:8] + [" "] * 32, strict=True))
    report = sana.check(path)
    assert (report["rows"], report["unlabelled"], report["skipped"]) == (8, 32, [])
    path = write_csv(tmp_path / "none.csv", zip(TEXTS), ["text"])
    assert "--classes" in sana.check(path)["errors"][0]
    assert sana.check(path, classes="sport, news")["errors"] == []


def test_an_unclear_label_column_is_never_taken_for_none(tmp_path):
    rows = [(text, topic, topic[0]) for text, topic in zip(TEXTS, TOPICS, strict=True)]
    with pytest.raises(sana.SanaError, match="--label-column"):
        sana.check(write_csv(tmp_path / "two.csv", rows, ["text", "desk", "shelf"]))
