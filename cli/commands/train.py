"""Train, adapt and publish a model."""

import functools
from argparse import ArgumentParser, Namespace

from sana import api
from sana.analysis.reports.verdict import verdict_text
from sana.cli import flags, summaries
from sana.cli.printed_commands import step_command
from sana.cli.threshold_lines import record_lines
from sana.core.errors import count, quote
from sana.core.wording import percent, shell_path
from sana.pipeline.runners import RUNNERS


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", metavar="RUN", required=True, help="a new folder, or an earlier run"
    )
    parser.add_argument("--runner", choices=RUNNERS, help="default: tfx where it is installed")
    flags.add_validation(parser)
    flags.add_training(parser)


def handle(arguments: Namespace) -> None:
    options = flags.training_options(arguments)
    result = api.train(arguments.data, arguments.out, runner=arguments.runner, **options)
    print(_summary(result, arguments.out))
    if result.verdict:
        filled = functools.partial(step_command, arguments=arguments, audit=result.audit)
        print(f"\n{verdict_text(result.verdict, filled)}")


def _summary(result: api.TrainResult, run: str) -> str:
    lines = [""]
    if result.lexicon["word_coverage"] or result.lexicon["unmatched"]:
        lines += summaries.coverage_lines(result.lexicon)
    if len(result.rounds) > 1:
        lines.append("Round  lambda  words passed  validation accuracy")
        for entry in result.rounds:
            passed = percent(entry["pass_rate"], 2) if "pass_rate" in entry else "-"
            accuracy = percent(entry["validation"]["accuracy"]) if entry["validation"] else "-"
            lines.append(
                f"{entry['round']:>5}  {entry['lambda']:>6g}  {passed:>12}  {accuracy:>19}"
            )
        before = ", before adaptation" * (result.kept_round == 0)
        lines.append(f"Kept round {result.kept_round}{before}: the {result.kept_because}.")
    kept = result.rounds[result.kept_round]
    for source in kept.get("sources", ()):
        lines.append(
            f"Weak labels from {quote(source['name'])}: {percent(source['coverage'])} of the "
            f"texts, trust {source['trust']:.2f}"
        )
    if added := kept.get("added_rows"):
        labels = "weak labels and its own" if kept.get("sources") else "its own labels"
        lines.append(f"It learned from {count(added, 'unlabelled text')}, under {labels}.")
    lines.append(f"Validation: {summaries.metrics_line(result.validation)}")
    if result.test:
        lines.append(f"Test:       {summaries.metrics_line(result.test)}")
    if result.thresholds:
        lines += record_lines(result.thresholds)
    state = "Published" if result.is_new else "Already published"
    folder = shell_path(run)
    return "\n".join(
        [
            *lines,
            f"{state} as version {result.version}: {result.model}",
            f"Report: {result.report}",
            *([f"Word list to edit and give to --lexicon: {result.audit}"] if result.audit else []),
            "",
            "To use it:",
            f'  sana predict {folder} "a text to explain"',
            f"  sana serve {folder}",
            f"  tensorboard --logdir {folder}/tensorboard",
        ]
    )
