import json
import random

import numpy as np
import pytest

import sana
from sana.analysis.evaluation.intervals import paired_difference
from sana.cli.main import main
from sana.core.config import DataSettings
from sana.corpus.lexicons.word_list import WordList
from sana.studies.arms import Arms, Run
from sana.studies.linear_baseline import linear_answers
from sana.studies.materials import Materials
from sana.studies.random_list import random_list
from sana.studies.request import StudyFolder
from sana.studies.saved_runs import SavedRuns, Trained
from sana.studies.trials import NamedLexicon
from sana.studies.verdict import verdict
from sana.training.task import Start
from support import FILLER, TINY, annotated, as_rows, set_flags, tiny_config, write_csv

QUICK = TINY | {"training.epochs": 1, "adaptation.rounds": 1, "adaptation.epochs": 1}


def cued(count, cues, seed):
    """Each text has one of many cue words, so only a list can tell what the unseen ones mean."""
    generator = random.Random(seed)
    return [
        (" ".join([*generator.choices(FILLER, k=6), f"{generator.choice(cues)}{label}"]), label)
        for label in ["pos", "neg"] * (count // 2)
    ]


def gain(low, high):
    return {"mean": (low + high) / 2, "low": low, "high": high}


def test_a_study_finds_that_a_list_helps_and_resumes(tmp_path, capfd):
    seen, unseen = range(1000, 1020), range(2000, 2020)
    data = write_csv(tmp_path / "<b>.csv", cued(120, seen, 0))
    test = write_csv(tmp_path / "test.csv", cued(100, unseen, 1))
    other = write_csv(tmp_path / "other.csv", cued(20, seen, 2))
    lines = [f"{cue}{side},{side}" for cue in [*seen, *unseen] for side in ("pos", "neg")]
    (tmp_path / "list.csv").write_text("\n".join(lines))
    flags = ["--test", test, "--other-domain", other, "--lexicon", tmp_path / "list.csv"]
    command = ["study", data, "--out", tmp_path / "study", "--seeds", 2, *flags, *set_flags(QUICK)]

    def study(*more):
        assert main(list(map(str, [*command, *more]))) == 0
        return capfd.readouterr()

    first = study()
    assert first.err.index("10 trainings to run, in about") < first.err.index("1 of 10.")
    assert "Yes, the word list helped" in first.out
    page = (tmp_path / "study/report.html").read_text()
    assert "so the choice of words matters" in page
    assert "&lt;b&gt;.csv" in page

    again = study("--json")
    found = json.loads(again.out)
    assert (again.err.count(": cached"), again.err.count(": done")) == (10, 0)
    assert found == json.loads((tmp_path / "study/study.json").read_text())
    accuracy = {arm: part["mean"] for arm, part in found["tests"]["test"]["accuracy"].items()}
    assert min(accuracy.pop("list"), accuracy.pop("adapted")) > 0.9 > 0.7 > max(accuracy.values())
    assert found["coverage"]["random"] == pytest.approx(found["coverage"]["list"], rel=0.3)

    (tmp_path / "list.csv").write_text("\n".join(lines[2:]))
    assert study("--estimate-only").out.startswith("6 trainings to run")


def test_the_options_without_a_list_or_test_rows(tmp_path, monkeypatch):
    def synonyms(word):
        return [word.replace("pos", "neg")] if "pos" in word else []

    monkeypatch.setattr("sana.studies.materials.wordnet_synonyms", lambda: synonyms)
    data = write_csv(tmp_path / "data.csv", cued(300, range(3), 0))
    options = {"learning_curve": True, "faithfulness": True, "robustness": True}
    settings = QUICK | {"training.epochs": 4, "adaptation.rounds": 0}
    found = sana.study(data, tmp_path / "study", seeds=2, settings=settings, **options)
    assert found["verdict"][0].startswith("No word list was given")
    assert found["rows"] + found["tests"]["test"]["rows"] == 300
    sizes = [point["training_rows"] for point in found["learning_curve"]]
    assert sizes == [found["rows"] // 3, found["rows"]]
    before, after = (found["tests"][f"{k}_attack"]["accuracy"]["none"] for k in ("before", "after"))
    assert (before["mean"], after["mean"]) == (1, 0)
    methods = found["faithfulness"]["none"]["explainers"]
    assert methods["Evidence"]["comprehensiveness"] > methods["Random"]["comprehensiveness"]
    assert (tmp_path / "study/report.html").read_text().count("<svg") == 3


@pytest.mark.parametrize(
    ("low", "high", "opening"),
    [
        (0.001, 0.05, "Yes, the word list helped"),
        (-0.05, -0.001, "No, the word list did harm"),
        (-0.02, 0.005, "No, the word list did not help"),
        (-0.01, 0.05, "There is no clear sign"),
    ],
)
def test_the_verdict_follows_the_interval(low, high, opening):
    gains = {f"adapted - {arm}": gain(-0.01, 0.01) for arm in ("list", "random")}
    gains |= {"adapted - none": gain(low, high), "adapted - linear": gain(-0.03, -0.01)}
    sentences = list(verdict({"test": {"differences": gains}}))
    assert sentences[0].startswith(opening)
    assert ("so other words might do" in sentences[1]) == (low > 0)
    assert sentences[-1].endswith(
        "worse than a linear model: -2.0 points (95% interval -3.0 to -1.0)."
    )


@pytest.mark.parametrize(("seed_spread", "row_spread"), [(0.05, 0), (0, 0.3), (0.03, 0.2)])
def test_intervals_cover_the_truth_whether_seeds_or_rows_vary(seed_spread, row_spread):
    generator, covered, clear = np.random.default_rng(0), [], []
    for _ in range(300):
        chance = 0.6 + generator.normal(0, seed_spread, (5, 1))
        chance = chance + generator.uniform(-row_spread, row_spread, 300)
        found = paired_difference(generator.random((5, 300)) < chance, np.zeros((5, 300), bool))
        covered.append(found["low"] < 0.6 < found["high"])
        clear.append(found["low"] > 0.5)
    assert np.mean(covered) > 0.92
    assert np.mean(clear) > 0.7


def test_arms_that_never_differ_still_get_an_interval():
    right = np.ones((3, 30), bool)
    assert paired_difference(right, right) == {"mean": 0, "low": -0.1, "high": 0.1}


@pytest.mark.parametrize("seed", range(3))
def test_a_random_list_has_the_same_coverage_and_sides_but_other_words(seed):
    generator = np.random.default_rng(seed)
    texts = [" ".join(f"w{n}" for n in generator.zipf(1.3, 40) % 500) for _ in range(100)]
    sides = {f"w{n}": ("ab"[n % 2], 0.5) for n in range(5, 300, 7)}
    rows = annotated([(text, "pos") for text in texts], tiny_config(), listed=sides).data
    drawn = random_list(WordList(dict.fromkeys(sides, 1.0), sides), rows, 40, seed)
    marked = sum(word in drawn.weights for text in texts for word in text.split())
    assert marked == pytest.approx(sum(row.marks["annotation"].sum() for row in rows), rel=0.02)
    assert not drawn.weights.keys() & sides.keys()
    assert set(drawn.sides.values()) == set(sides.values())


def test_the_linear_model_takes_several_labels():
    rows = as_rows([("tea", ("a",)), ("ale", ("b",)), ("tea ale", ("a", "b")), ("no", ())] * 9)
    test = as_rows([("tea ale", ("A", "b")), ("no", ()), ("tea", ("b",))])
    assert linear_answers(rows, DataSettings(), test).tolist() == [True, True, False]
    always_a = [row for row in rows if "a" in row.label]
    assert linear_answers(always_a, DataSettings(), test).tolist() == [True, False, False]


def test_the_linear_arm_learns_every_row_that_the_others_get(tmp_path):
    """Each text has a word of its own, so a row that is held back is a coin toss."""
    rows = as_rows([(f"word{n}", "ab"[n % 2]) for n in range(300)])
    materials = Materials(rows, {"test": rows}, None, Start(), None, "name")
    arms = Arms(materials, tiny_config(), StudyFolder(tmp_path))
    assert arms.trials(300, 0).rows == rows
    assert arms.scores(Run("linear", 300, 0), materials.tests, "")["test"].all()


@pytest.mark.parametrize("weights", [{"good": 1.0}, {}])
def test_a_random_list_ignores_what_the_list_ignores(tmp_path, weights):
    rows = as_rows([(f"good {'spam' if n % 2 else 'plain'}ly", "ab"[n % 2]) for n in range(20)])
    listed = NamedLexicon("list", WordList(weights, ignored=["spam*"]))
    materials = Materials(rows, {"test": rows}, listed, Start(), None, "name")
    arms = Arms(materials, tiny_config(), StudyFolder(tmp_path))
    drawn = arms.random_lexicon(arms.trials(20, 0), listed).lexicon
    assert (drawn.ignored, list(drawn.weights)) == (["spam*"], ["plainly"] if weights else [])


def test_a_deleted_model_is_trained_again(trained, tmp_path):
    saved = SavedRuns(tmp_path)
    assert saved.model("one", lambda: Trained(trained.model, 1)).facts == 1
    assert saved.model("one", lambda: Trained(trained.model, 2)).facts == 1
    (tmp_path / "one.npz").unlink()
    again = saved.model("one", lambda: Trained(trained.model, 3))
    assert (again.facts, again.model.digest()) == (3, trained.model.digest())
