"""Say which texts to label, which labels look wrong, and which words to add or drop."""

import json
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sana.cli import flags
from sana.cli.excerpts import answer, excerpt
from sana.cli.printed_commands import next_training
from sana.cli.quiet import quiet_tensorflow
from sana.core.errors import printable
from sana.core.run_folder import RunFolder
from sana.runs.suggest import suggest_for_run, version_to_ask


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=flags.RUN)
    parser.add_argument("data", metavar="DATA", help="texts, with any labels that you have")
    parser.add_argument(
        "--count", type=int, default=20, metavar="N", help="the most of each kind; 20 by default"
    )
    parser.add_argument(
        "--output",
        metavar="FILE",
        help="a sheet to fill in and train on: .csv, .tsv, .xlsx, .jsonl",
    )
    parser.add_argument("--json", action="store_true")
    flags.add_reading(parser)


def handle(arguments: Namespace) -> None:
    run, data, output = RunFolder(arguments.run), arguments.data, arguments.output
    version, read = version_to_ask(run), flags.read_options(arguments)
    with quiet_tensorflow():
        found = suggest_for_run(run, data, arguments.count, output, read, version)
    if arguments.json:
        print(json.dumps(found))
        return
    print("\n".join(map(printable, _lines(found))))
    if output:
        command = next_training(run, version, output, data)
        print(f"\nFill in the top rows' `label` cells in {printable(output)}. Then:\n  {command}")


def _lines(found: dict[str, list[dict[str, Any]]]) -> Iterator[str]:
    def title(key: str, text: str, empty: str = "none found") -> str:
        return f"{text}:" if found[key] else f"{text}: {empty}."

    yield title("label_next", "Texts to label next", "none is left without a label")
    for entry in found["label_next"]:
        yield f"  Row {entry['row']}: {excerpt(entry['text'])}"
        yield f"    {entry['reason']}"
    yield from ("", title("label_errors", "Labels that look wrong"))
    for entry in found["label_errors"]:
        yield f"  Row {entry['row']}: {excerpt(entry['text'])}"
        yield f"    Labelled {answer(entry['given'])}. {entry['reason']}"
    yield from ("", title("add_words", "Words to add"))
    by_class = defaultdict(list)
    for entry in found["add_words"]:
        by_class[entry["category"]].append(f"{entry['word']} ({entry['texts']:,})")
    yield from (f"  {name}: {', '.join(words)}" for name, words in sorted(by_class.items()))
    if by_class:
        yield "  Each is in that many texts, and makes its class clearly likelier than usual."
    yield from ("", title("drop_words", "Entries to drop or move"))
    yield from (f"  {entry['word']}: {entry['reason']}" for entry in found["drop_words"])
