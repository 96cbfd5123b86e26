"""Find out whether a word list helps."""

import json
import textwrap
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from sana import api
from sana.cli import flags
from sana.cli.quiet import quiet_tensorflow
from sana.core.errors import printable
from sana.core.run_folder import REPORT_PAGE


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="DIR", required=True, help="a new folder, or an earlier study"
    )
    parser.add_argument("--seeds", type=int, default=5, metavar="N", help="runs of each arm (5)")
    parser.add_argument("--learning-curve", action="store_true", help="also train on fewer rows")
    parser.add_argument("--other-domain", metavar="DATA", help="a second test set")
    parser.add_argument("--faithfulness", action="store_true", help="test the explanations")
    parser.add_argument("--robustness", action="store_true", help="attack with English synonyms")
    parser.add_argument("--estimate-only", action="store_true", help="give the time, and stop")
    parser.add_argument("--json", action="store_true")
    flags.add_training(parser, force="has no effect, since a study publishes nothing")


def handle(arguments: Namespace) -> None:
    names = ("learning_curve", "other_domain", "faithfulness", "robustness", "estimate_only")
    options = flags.training_options(arguments) | {name: getattr(arguments, name) for name in names}
    del options["force"]
    with quiet_tensorflow():
        found = api.study(arguments.data, arguments.out, seeds=arguments.seeds, **options)
    print(json.dumps(found) if arguments.json else _summary(found, arguments.out))


def _summary(study: dict[str, Any], folder: str) -> str:
    if "verdict" not in study:
        return study["estimate"]["summary"]
    tests = study["tests"].values()
    lines = ["", " " * 26 + "".join(f"{test['title']:>16}" for test in tests)]
    for arm, title in study["arms"].items():
        lines.append(
            f"{title:<26}" + "".join(f"{t['accuracy'][arm]['mean']:>16.1%}" for t in tests)
        )
    verdict = (textwrap.fill(printable(sentence), 100) for sentence in study["verdict"])
    return "\n".join([*lines, "", *verdict, "", f"Report: {Path(folder, REPORT_PAGE)}"])
