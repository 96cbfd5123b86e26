"""Goes round train, suggest, edit and train with nothing but the commands that are printed."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import sana
from sana.analysis.reports import next_steps
from sana.cli.flags import training_options
from sana.cli.main import _parse, main
from sana.cli.printed_commands import step_command
from sana.core.config import Config
from sana.core.run_folder import RunFolder
from sana.core.settings import resolve_config
from sana.corpus.lexicons.sources import load_word_list
from sana.runs.recipe import Recipe
from support import CUES, TINY, reviews, run_job, set_flags, write_csv, write_cues

RUN, FIRST = "-my $run", "it's first.csv"
HEADER = ("title", "text", "mood", "shop")
QUICK = TINY | {"adaptation.rounds": 0, "data.folds": 1, "training.epochs": 1}


def titled(rows):
    """Only the title says anything of the label."""
    return [(title, "seen", label, f"shop {n}") for n, (title, label) in enumerate(rows)]


def table(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def test_twice_round_the_loop(tmp_path, monkeypatch, capfd):
    def run(*words):
        status, shown = main(list(words)), capfd.readouterr()
        assert status == 0, shown.err
        return shown.out

    def printed(output, start):
        return shlex.split(re.search(rf"(?m)^ +sana ({start}.*)$", output)[1])

    monkeypatch.chdir(tmp_path)
    truth = reviews(260)
    given = [(text, "neg" if n < 10 else label) for n, (text, label) in enumerate(truth[:200])]
    write_csv(Path(FIRST), titled(given + [(text, "") for text, _ in truth[200:]]), HEADER)
    write_csv(Path("test.csv"), titled(reviews(60, seed=1)), HEADER)
    flags = ["--text-column", "title,text", "--label-column", "mood", "--test", "test.csv"]
    flags += ["--lexicon", str(write_cues(Path("my words.txt"))), "--runner", "direct"]
    output = run("train", FIRST, f"--out={RUN}", *flags, *set_flags(QUICK))
    labels = {f"{text}\nseen": label for text, label in truth}

    for sheet, labelled in ("sheet.csv", 230), ("sheet-2.csv", 260):
        suggest = printed(output, "suggest .* --output")
        assert sheet in suggest
        train = printed(run(*suggest), "train")
        rows = table(sheet)
        is_due = rows.text.isin(list(labels)[:labelled])
        rows.assign(label=rows.text.map(labels).where(is_due, "")).to_csv(sheet, index=False)
        output = run(*train)
    folder, place = RunFolder(RUN), f"./{RUN}"
    assert (folder.latest(), sum(folder.record(3)["labels"].values())) == (3, 260)
    assert Recipe.read(folder.record_folder(3)) == Recipe.read(folder.record_folder(1))
    assert "Test:       accuracy 100.0%" in output
    assert run(*printed(output, "predict"))

    run("suggest", place, FIRST, "--output", "again.csv")
    rows = table("again.csv")
    assert dict(zip(rows.text, rows.label, strict=True)) == labels
    assert sorted(rows.other_label)[-6:] == ["", *["neg"] * 5]
    assert set(rows.shop) == set(table(FIRST).shop)
    run("suggest", place, "again.csv", "--output", "again.csv")
    assert len(table("again.csv")) == 260

    pool = write_csv(Path("pool.csv"), [("a new text", "pos"), ("another", "")])
    sana.suggest(RUN, pool, output="pool.jsonl")
    rows = pd.read_json("pool.jsonl", lines=True)
    new = {"a new text": "pos", "another": ""}
    assert dict(zip(rows.text, rows.label, strict=True)) == labels | new

    # A sheet needs no flags, and the run still knows how to read the other files.
    sana.Classifier(settings=QUICK).fit(list(labels), list(labels.values())).save(RUN, force=True)
    assert sana.evaluate(RUN, "test.csv")["accuracy"] == 1
    assert sana.diff(RUN, data="test.csv")["accuracy"] == [1, 1]
    assert sana.check("test.csv", against=RUN)["sample"][0]["text"].endswith("\nseen")
    answers = run("predict", place, "--input", "test.csv", "--json").splitlines()
    assert [json.loads(line)["label"] for line in answers] == list(table("test.csv").mood)


@pytest.fixture(scope="module")
def paper_run(tmp_path_factory):
    """Its model keeps nothing of its list. It has two versions."""
    folder = tmp_path_factory.mktemp("paper")
    data, cues = write_csv(folder / "data.csv", reviews(200)), write_cues(folder / "cues.txt")
    settings = QUICK | {"supervision.sides": False}
    for seed in 0, 1:
        run_job(data, folder / "run", lexicon=cues, settings=settings, seed=seed, force=True)
    return folder / "run", data, cues


def test_listed_words_are_not_suggested_though_the_model_lacks_the_list(paper_run):
    run, data, _ = paper_run
    suggested = {entry["word"] for entry in sana.suggest(run, data)["add_words"]}
    assert not suggested & {*CUES["pos"], *CUES["neg"]}


def test_a_list_that_is_gone_comes_from_the_run(paper_run, tmp_path, capsys):
    run, data, cues = paper_run
    moved = cues.rename(tmp_path / "moved.txt")
    main(["suggest", str(run), str(data), "--output", str(tmp_path / "sheet.csv")])
    moved.rename(cues)
    arguments = _parse(shlex.split(capsys.readouterr().out.splitlines()[-1])[1:])
    listed = load_word_list(arguments.lexicon, print)
    assert listed.weights == load_word_list(str(cues), print).weights
    again = resolve_config(overrides=training_options(arguments)["settings"])
    assert again.flat() == Config.model_validate(RunFolder(run).record(2)["config"]).flat()


@pytest.mark.parametrize("command", ["evaluate", "predict", "suggest"])
def test_latest_is_looked_up_once(paper_run, monkeypatch, tmp_path, command):
    """A version that is published meanwhile must not be mixed in."""
    (run, data, _), calls, latest = paper_run, [], RunFolder.latest
    monkeypatch.setattr(RunFolder, "latest", lambda self: calls.append(1) or latest(self))
    more = {"predict": ["--input", data], "suggest": [data, "--output", tmp_path / "s.csv"]}
    assert main(list(map(str, [command, run, *more.get(command, [data])]))) == 0
    assert len(calls) == 1


def test_the_verdicts_other_commands_run(paper_run, monkeypatch, tmp_path):
    run, _, cues = paper_run
    monkeypatch.chdir(tmp_path)
    for name in "-odd; data.csv", "new.csv":
        write_csv(Path(name), titled(reviews(100, seed=2)), HEADER)
    shutil.copytree(run, RUN)
    flags = ["--text-column", "title,text", "--label-column", "mood", *set_flags(QUICK)]
    arguments = _parse(["train", "./-odd; data.csv", f"--out={RUN}", f"--lexicon={cues}", *flags])
    templates = set(re.findall(r'"(sana \w+ .*?)"', Path(next_steps.__file__).read_text()))
    assert len(templates) == 9
    for template in sorted(templates - {"sana serve RUN"}):
        command = step_command({"advice": "", "command": template}, arguments, None)
        more = ["--estimate-only"] if "study" in template else []
        more += flags[:4] if "new.csv" in template else []  # This run stores no such flags.
        assert main([*shlex.split(command)[1:], *more]) == 0, command
