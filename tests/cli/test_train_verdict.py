import html
import re
import shlex

from sana.analysis.reports.verdict import verdict_text
from sana.cli.commands.train import _paths
from sana.cli.main import _parse
from sana.core.run_folder import RunFolder

STEP = {"advice": 'List "RUN".', "command": "sana check DATA --lexicon LIST --against RUN"}


def printed(*arguments):
    paths = _paths(_parse(["train", *arguments]))
    return verdict_text({"findings": [], "next": [STEP]}, paths).splitlines()[-2:]


def test_train_ends_with_the_verdict_of_its_report(reference):
    verdict = RunFolder(reference.run).record(1)["verdict"]
    paths = _paths(_parse(["train", *map(str, reference.options), "--out", str(reference.run)]))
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
    assert (found.text_column, found.header, found.delimiter) == ("my $text", False, "\t")


def test_data_in_two_files_is_left_for_the_user_to_name():
    assert " DATA " in printed("a.csv", "--unlabelled", "b.csv", "--out", "run")[1]
