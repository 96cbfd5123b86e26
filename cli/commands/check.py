"""Report on data before training."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from sana import api
from sana.cli import flags, summaries
from sana.cli.quiet import quiet_tensorflow
from sana.core import events
from sana.core.errors import SanaError, count, printable, quote, quote_all

_LISTED_CLASSES = 30


def add_flags(parser: ArgumentParser) -> None:
    flags.add_data(parser)
    parser.add_argument("--test", metavar="DATA", help="look for shared texts and unseen labels")
    parser.add_argument("--lexicon", metavar="L", help=flags.LEXICON)
    parser.add_argument("--against", metavar="RUN", help="report drift from this run's data")
    parser.add_argument("--json", action="store_true")
    flags.add_classes(parser)
    flags.add_reading(parser)


def handle(arguments: Namespace) -> None:
    with quiet_tensorflow():
        report = api.check(
            arguments.data,
            test=arguments.test,
            lexicon=arguments.lexicon,
            against=arguments.against,
            read=flags.read_options(arguments),
            task=arguments.task,
            classes=arguments.classes,
        )
    for warning in report["warnings"]:
        events.warn(warning)
    print(json.dumps(report) if arguments.json else _summary(report))
    if report["errors"]:
        raise SanaError(report["errors"][0])


def _summary(report: dict[str, Any]) -> str:
    lines = [f"{count(report['rows'], 'usable row')}, {len(report['skipped']):,} skipped"]
    lines[0] += f", {report['unlabelled']:,} unlabelled" * bool(report["unlabelled"])
    lines[0] += "; a text may have several labels" * report["multi_label"]
    labels = sorted(report["labels"].items(), key=lambda item: -item[1])
    for name, rows in labels[:_LISTED_CLASSES]:
        lines.append(f"{rows:>10,}  {rows / report['rows']:>6.1%}  {printable(name)}")
    if len(labels) > _LISTED_CLASSES:
        lines.append(f"  and {len(labels) - _LISTED_CLASSES:,} smaller classes; --json lists all")
    for source, rows in report.get("weak_labels", {}).items():
        share = rows / (report["rows"] + report["unlabelled"])
        lines.append(f"Weak labels from {quote(source)}: {count(rows, 'text')} ({share:.1%})")
    lines += ["The first rows, as read:", *map(_row_line, report["sample"])]
    if "validation" in report:
        lines.append(f"In training: {report['validation']}.")
    if test := report.get("test"):
        lines.append(
            f"Test: {count(test['rows'], 'row')}, {count(test['shared_texts'], 'text')} shared"
        )
    if "lexicon" in report:
        lines += summaries.coverage_lines(report["lexicon"])
        lines += _category_lines(report["lexicon"])
    for name, part in report.get("drift", {}).items():
        if name != "version":
            lines.append(f"{'Drift' if part['drifted'] else 'No drift'}: {part['summary']}")
    return "\n".join(lines)


def _row_line(row: dict[str, Any]) -> str:
    label = row["label"]
    names = quote_all([label] if isinstance(label, str) else label or ())
    missing = "unlabelled" if label is None else "no label applies"
    weight = f", weight {row['weight']:g}" if "weight" in row else ""
    return f"  {quote(row['text'], 70)} -> {names or missing}{weight}"


def _category_lines(coverage: dict[str, Any]) -> Iterator[str]:
    for name, entries in coverage["categories"].items():
        line = f"  Category {quote(name)}: {entries:,} {'entry' if entries == 1 else 'entries'}"
        if "classes" in coverage:
            tied = coverage["classes"][name]
            line += f", for the class {quote(tied)}" if tied else ", for no class"
        yield line
