import functools
import html
import os
import re
import shlex
import subprocess

import pytest

from sana.analysis.reports.verdict import verdict_text
from sana.cli.flags import training_options
from sana.cli.main import _parse
from sana.cli.printed_commands import step_command
from sana.core.run_folder import RunFolder
from sana.core.wording import shell_path

STEP = {"advice": 'List "RUN".', "command": "sana check DATA --lexicon LIST --against RUN"}


def filled(*arguments):
    return functools.partial(step_command, arguments=_parse(["train", *arguments]), audit=None)


def printed(*arguments, step=STEP):
    return verdict_text({"findings": [], "next": [step]}, filled(*arguments)).splitlines()[-2:]


def test_train_ends_with_the_verdict_of_its_report(reference):
    verdict = RunFolder(reference.run).record(1)["verdict"]
    paths = filled(*map(str, reference.options), "--out", str(reference.run))
    assert reference.stdout.endswith(f"\n\n{verdict_text(verdict, paths)}\n")
    page = html.unescape(re.sub("<[^>]*>", "", (reference.run / "report.html").read_text()))
    assert "of 100 test texts" in verdict["findings"][0]
    assert all(finding.replace("`", "") in page for finding in verdict["findings"])


def test_a_command_runs_as_printed_and_reads_the_data_as_training_did():
    reading = ["--text-column", "my $text", "--no-header", "--delimiter", "tab"]
    advice, command = printed("it's.csv", "--out=-run", "--lexicon", "a b.txt", *reading)
    found = _parse(shlex.split(command)[1:])
    assert advice == '1. List "RUN".'
    assert (found.data, found.against, found.lexicon) == ("it's.csv", "./-run", "a b.txt")
    assert (found.text_column, found.header, found.delimiter) == ("my $text", False, "tab")


def test_texts_to_label_come_from_the_unlabelled_file_into_a_new_sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sheet.csv").touch()
    step = {"advice": "Label more texts.", "command": "sana suggest RUN DATA --output sheet.csv"}
    command = printed("sheet.csv", "--unlabelled", "b.csv", "--out", "run", step=step)[1]
    assert command.strip() == "sana suggest run b.csv --output sheet-2.csv"


def test_a_study_gets_the_trainings_settings():
    step = {"advice": "", "command": "sana study DATA --lexicon LIST --out study"}
    given = ["--lexicon", "vader", "--preset", "offline", "--test", "t 1.csv", "--seed", "0"]
    given += ["--set", 'training.class_weights={"a b" = 2}', "--set", "model.encoder=lstm"]
    command = printed("a.csv", "--out", "run", *given, step=step)[1]
    study, train = _parse(shlex.split(command)[1:]), _parse(["train", "a.csv", "--out=r", *given])
    assert training_options(study).items() <= training_options(train).items()


@pytest.mark.parametrize(
    "path", ["-a b", "it's $(x) `y` !z", "~é\\", "a\nb\x1b'\\", "\udcff\u202e"]
)
def test_a_shell_takes_any_path_as_text(path):
    word = shell_path(path)
    found = subprocess.run(["bash", "-c", f"printf %s {word}"], capture_output=True, check=True)
    assert os.fsdecode(found.stdout).removeprefix("./") == path
    assert word.isprintable()
