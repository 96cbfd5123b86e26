"""What `--from` takes from a run, and what training again into a run says that it drops."""

import json
import shutil

import pytest

import sana
from pairs import TINY_PAIRS, WORDS, reversals, write_pairs
from sana.core.config import Config
from sana.core.run_folder import RunFolder
from sana.runs.recipe import Recipe
from sana.steps.inheriting import keep_settings, with_inherited
from support import CUES, TINY, prepared_job, reviews, run_job, write_csv, write_cues

BRIEF = TINY | {"training.epochs": 1, "adaptation.rounds": 0}
HEADER = ("title", "text", "label")
COLUMNS = sana.ReadOptions(text_column="title,text")


def titled(seed):
    """Only the title gives the label."""
    return [(text, f"body {n}", label) for n, (text, label) in enumerate(reviews(60, seed))]


def write_titled(path, seed):
    return write_csv(path, titled(seed), HEADER)


def recipe_of(run):
    return Recipe.read(RunFolder(run).record_folder(1))


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """A run whose word list's file is gone."""
    folder = tmp_path_factory.mktemp("first")
    data, cues = write_titled(folder / "a.csv", 0), write_cues(folder / "cues.txt")
    run_job(data, folder / "run", lexicon=cues, read=COLUMNS, settings=BRIEF, force=True)
    cues.unlink()
    return folder / "run"


@pytest.fixture
def more(tmp_path):
    return write_titled(tmp_path / "b.csv", 1)


def test_the_list_and_the_columns_are_inherited(first, more, tmp_path):
    found = run_job(more, tmp_path / "run", start_from=first, force=True)["lexicon"]
    assert (found["source"], found["entries"], found["row_coverage"]) == ("cues.txt", 7, 1)
    recipe = recipe_of(tmp_path / "run")
    assert set(recipe.word_list.weights) == {*CUES["pos"], *CUES["neg"], "unheard"}
    assert recipe.reading == recipe_of(first).reading == COLUMNS


@pytest.mark.parametrize("entries", [[], ["film"]])
def test_another_list_or_none_takes_its_place(first, more, entries, tmp_path):
    (words := tmp_path / "words.txt").write_text("\n".join(entries))
    lexicon = words if entries else "none"
    found = run_job(more, tmp_path / "run", start_from=first, lexicon=lexicon, force=True)
    assert found["lexicon"]["entries"] == len(entries)
    assert list(recipe_of(tmp_path / "run").word_list.weights) == entries


def test_an_inherited_list_is_kept_though_it_marks_nothing(first, tmp_path, caplog):
    rows = [(f"{label} tongue {n}", label) for n in range(10) for label in CUES]
    run_job(write_csv(tmp_path / "c.csv", rows), tmp_path / "run", start_from=first, force=True)
    assert "cues.txt, marks no word" in caplog.text
    assert recipe_of(tmp_path / "run").word_list == recipe_of(first).word_list


@pytest.mark.parametrize("new", [0, 10])
def test_test_rows_that_either_model_learned_are_not_scored(first, more, new, tmp_path, caplog):
    learned = [*titled(0)[:5], *titled(1)[:3]]
    test = write_csv(tmp_path / "test.csv", [*learned, *titled(2)[:new]], HEADER)
    found = run_job(more, tmp_path / "run", start_from=first, test=test, force=True)["test"]
    assert (found and found["rows"]) == (new or None)
    assert "leaves out 8 rows" in caplog.text
    assert sana.evaluate(tmp_path / "run", test)["rows"] == 8 + new
    assert "trained on 8 of these rows" in caplog.text


def test_a_glossary_is_inherited(tmp_path):
    data = write_pairs(tmp_path / "pairs.jsonl", reversals(60))
    glossary = write_csv(tmp_path / "glossary.csv", WORDS.items(), ("source", "target"))
    settings = TINY_PAIRS | {"training.epochs": 1, "adaptation.rounds": 0}
    before = run_job(data, tmp_path / "a", lexicon=glossary, settings=settings, force=True)
    after = run_job(data, tmp_path / "b", start_from=tmp_path / "a", force=True)
    assert after["lexicon"] == before["lexicon"] | {"source": "glossary.csv"}
    assert after["lexicon"]["matched_entries"] == len(WORDS)


def test_a_study_judges_the_inherited_list(first, more, tmp_path):
    test = write_titled(tmp_path / "test.csv", 2)
    found = sana.study(more, tmp_path / "study", start_from=first, test=test, seeds=2)
    assert found["lexicon"] == "cues.txt"
    assert "list" in json.dumps(found["arms"])


def test_training_again_says_what_it_drops(first, more, tmp_path, caplog):
    run = shutil.copytree(first, tmp_path / "run")
    with prepared_job(more, run, settings=BRIEF):
        assert "with the lexicon cues.txt, and this training has none" in caplog.text
        assert 'with --text-column "title,text"' in caplog.text
    caplog.clear()
    with prepared_job(more, run, settings=BRIEF, lexicon="none", read=COLUMNS):
        assert "was trained with" not in caplog.text


def test_a_clusters_task_inherits_settings_or_names_the_missing_flags(first, tmp_path):
    run, given = RunFolder(first), Config().updated({"words.max_words": 40, "seed": 7})
    with pytest.raises(sana.SanaError, match='--text-column "title,text"; compile again'):
        keep_settings(run, given, sana.ReadOptions(), tmp_path)
    with pytest.raises(sana.SanaError, match=r"compile again with --set words\.max_words=40"):
        keep_settings(run, Config(), COLUMNS, tmp_path)
    keep_settings(run, given, COLUMNS, tmp_path)
    merged = with_inherited(given, tmp_path)
    assert (merged.seed, merged.model.hidden_size, merged.training.epochs) == (7, 6, 1)
