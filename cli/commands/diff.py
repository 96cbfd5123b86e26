"""Compare two versions or runs on the same texts."""

import json
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sana import api
from sana.cli import flags
from sana.cli.excerpts import answer, excerpt
from sana.cli.quiet import quiet_tensorflow
from sana.core.errors import count, printable

_EXAMPLES = 3  # Of each kind.


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="alone, its last two versions are compared")
    parser.add_argument("other", metavar="RUN2", nargs="?", help="a newer run to compare with RUN")
    parser.add_argument("--data", metavar="DATA", required=True, help="texts, best with labels")
    parser.add_argument(
        "--versions", nargs=2, type=int, metavar=("A", "B"), help="A of RUN, and B of RUN2 or RUN"
    )
    parser.add_argument("--json", action="store_true")
    flags.add_reading(parser)


def handle(arguments: Namespace) -> None:
    with quiet_tensorflow():
        found = api.diff(
            arguments.run,
            arguments.other,
            data=arguments.data,
            versions=arguments.versions,
            read=flags.read_options(arguments),
        )
    print(json.dumps(found) if arguments.json else "\n".join(map(printable, _lines(found))))


def _lines(found: dict[str, Any]) -> Iterator[str]:
    old, new = found["models"]
    yield f"From {old} to {new}, {found['changed']:,} of {count(found['rows'], 'answer')} changed."
    if not found["changed"]:
        return
    yield from _verdict(found)
    columns = {"before": "Answers before", "after": "after"}
    if found["labelled"]:
        columns = {"rows": "Rows", "fixed": "Fixed", "broken": "Broken"} | columns
    widths = {key: max(len(title), 6) + 2 for key, title in columns.items()}
    yield from (
        "",
        "".join(f"{title:>{widths[key]}}" for key, title in columns.items()) + "  Class",
    )
    for name, figures in found["classes"].items():
        yield "".join(f"{figures[key]:>{width},}" for key, width in widths.items()) + f"  {name}"
    by_class = defaultdict(list)
    for entry in found["words"]:
        title = f"{'Toward' if entry['shift'] > 0 else 'Away from'} {entry['class']}"
        by_class[title].append(f"{entry['word']} ({entry['texts']:,})")
    if by_class:
        yield from ("", "Words that account for it, and in how many changed texts:")
    yield from (f"  {title}: {', '.join(words)}" for title, words in sorted(by_class.items()))
    for kind in ("broken", "fixed", "changed"):
        examples = [example for example in found["examples"] if example["kind"] == kind]
        if examples:
            yield from ("", f"{kind.title()}, for example:")
        for example in examples[:_EXAMPLES]:
            words = f", through: {', '.join(example['words'])}" if example["words"] else ""
            yield f"  Row {example['row']}: {excerpt(example['text'])}"
            yield f"    Was {answer(example['before'])}, is {answer(example['after'])}{words}"


def _verdict(found: dict[str, Any]) -> Iterator[str]:
    if not found["labelled"]:
        yield "The rows have no labels, so nothing says which model is right."
        return
    (before, after), p = found["accuracy"], found["p_value"]
    yield (
        f"Fixed {found['fixed']:,} and broke {found['broken']:,}: accuracy went from {before:.1%} "
        f"to {after:.1%} on {count(found['labelled'], 'labelled row')}."
    )
    better = "better" if after > before else "worse"
    verdict = f"{better} beyond noise" if found["beyond_noise"] else "within noise"
    yield f"That is {verdict} ({'p < 0.001' if p < 0.001 else f'p = {p:.3f}'}, exact McNemar test)."
