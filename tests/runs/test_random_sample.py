"""Suggested texts are the hard ones, so a model is judged on those drawn at random."""

import random

import openpyxl
import pytest
from tiny_checkpoints import write_checkpoint

import sana
from sana.analysis.suggestions.random_draw import draw, passed_by_the_draw
from sana.analysis.suggestions.sheet import sheet_rows
from sana.core.run_folder import RunFolder
from sana.core.settings import resolve_config
from sana.corpus.dataset import Dataset
from sana.corpus.reading.picks import pick_of
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.row import Row
from sana.corpus.splits import text_key
from sana.runs.version_data import VersionData
from sana.training.plan import make_plan
from support import reviews, run_job, write_csv

TRUTH = dict(reviews(140))


def rows(count, start=0, **marks):
    return [Row(0, f"text {n}", "ab"[n % 2], **marks) for n in range(start, start + count)]


def picks(path):
    return {row.text: pick_of(row) for row in Reader(path, keep_unlabelled=True) if pick_of(row)}


def test_the_sample_stays_uniform_while_the_hard_texts_are_taken():
    shares = []
    for seed in range(300):
        keys = [text_key(f"{seed} {n}") for n in range(100)]
        hard, drawn, suggested = set(keys[:50]), set(), set()
        for _ in range(4):
            new = draw(set(keys) - drawn - suggested, 3)
            drawn |= {*new, *passed_by_the_draw(suggested, new)}
            left = sorted(hard - drawn - suggested)
            suggested |= set(random.Random(seed).sample(left, min(10, len(left))))
        shares.append((len(drawn & hard), len(drawn)))
    assert sum(h for h, _ in shares) / sum(n for _, n in shares) == pytest.approx(0.5, abs=0.025)


def test_suggested_texts_and_their_copies_are_learned_and_never_judged():
    data = [*rows(20), *rows(20, 20, drawn=True), *rows(30, 40, suggested=True), *rows(2, 40)]
    plan = make_plan(Dataset.of(data), None, resolve_config())
    assert sorted(plan.judged) == list(range(40))
    assert plan.trained.all()
    assert not plan.has_small_sample
    given = make_plan(Dataset.of(rows(10, 100)), Dataset.of(data[20:70]), resolve_config())
    assert sorted(given.judged) == list(range(10, 30))


@pytest.mark.parametrize(("drawn", "judged"), [(1, 0), (6, 6)])
def test_hard_texts_do_not_make_up_for_too_few_drawn_ones(drawn, judged):
    data = [*rows(drawn, drawn=True), *rows(50, 10, suggested=True)]
    plan = make_plan(Dataset.of(data), None, resolve_config())
    assert (len(plan.judged), plan.has_small_sample) == (judged, True)


def test_the_mark_is_read_as_people_save_it_and_is_no_label(tmp_path):
    (path := tmp_path / "a.csv").write_text("text;Sana Picked\nso good; Random\nso bad;SUGGESTED\n")
    assert picks(path) == {"so good": "random", "so bad": "suggested"}
    assert {row.label for row in Reader(path, keep_unlabelled=True)} == {""}
    path.write_text("text,label,sana_picked\nso good,pos,random\nso bad,neg,yes\n")
    with pytest.raises(sana.SanaError, match='line 3: sana_picked is "yes"'):
        picks(path)


def test_a_sheet_without_the_column_shows_its_suggestions_by_their_reasons(tmp_path):
    why = ['The model is torn between "a" (51%) and "b" (49%).', "Models that did not learn", ""]
    cells = [(f"text {n}", "a", "b", reason) for n, reason in enumerate(why)]
    path = write_csv(tmp_path / "sheet.csv", cells, ["text", "label", "sana_guess", "why"])
    assert picks(path) == {"text 0": "suggested"}


def test_the_marks_go_from_a_workbook_through_training_to_the_next_sheet(tmp_path):
    settings = {
        "model.encoder": "static",
        "model.pretrained": str(write_checkpoint(tmp_path / "e")),
    }
    settings |= {"data.folds": 2, "training.epochs": 1}
    texts, run = list(TRUTH), RunFolder(tmp_path / "run")
    labels = [TRUTH[text] for text in texts[:10]] + [None] * (len(texts) - 10)
    first = sana.Classifier(settings=settings).fit(texts, labels)
    first.save(run.path, force=True)
    pool = write_csv(tmp_path / "pool.csv", zip(texts), ["text"])
    asked = sana.suggest(run.path, pool, count=40, output=tmp_path / "a.xlsx")["label_next"]
    assert [entry["picked"] for entry in asked] == [*["suggested"] * 3, "random"] * 10
    marks = {entry["text"]: entry["picked"] for entry in asked}

    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    for text, label, guess, *_ in book.active.iter_rows(2, 41):
        assert bool(guess.value) == (marks[text.value] == "suggested")
        label.value = TRUTH[text.value]
    book.save(tmp_path / "a.xlsx")
    result = run_job(tmp_path / "a.xlsx", run.path, settings=settings)
    honest = {*texts[:10], *(text for text in marks if marks[text] == "random")}
    assert {answer.text for answer in VersionData.read(run.record_folder(2)).judged} == honest
    assert (result["validation"]["rows"], result["validation"]["testable"]) == (20, 0)

    sana.suggest(run.path, pool, count=40, output=(sheet := tmp_path / "b.csv"))
    later = picks(sheet)
    assert later.keys() > marks.keys()
    assert not any(entry.cells for entry in sheet_rows(Reader(sheet)))
    drawn = {text for text in later if later[text] == "random"}
    assert drawn == set(sorted(texts[10:], key=text_key)[: len(drawn)])
    assert len(drawn) > 20

    y = [TRUTH[text] if text in marks else label for text, label in zip(texts, labels, strict=True)]
    again = sana.Classifier(settings=settings).fit(texts, y, picked=map(marks.get, texts))
    assert again.report_.validation["rows"] == 20
