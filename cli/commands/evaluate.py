"""Score the published model on labelled data."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from sana import api
from sana.cli import flags, summaries
from sana.cli.quiet import quiet_tensorflow
from sana.cli.threshold_lines import thresholds_line
from sana.core.errors import printable

_MATRIX_CLASSES = 12


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=flags.RUN)
    parser.add_argument("data", metavar="DATA", help=flags.DATA)
    parser.add_argument("--json", action="store_true")
    flags.add_reading(parser)


def handle(arguments: Namespace) -> None:
    with quiet_tensorflow():
        metrics = api.evaluate(arguments.run, arguments.data, read=flags.read_options(arguments))
    print(json.dumps(metrics) if arguments.json else _summary(metrics))


def _summary(metrics: dict[str, Any]) -> str:
    lines = [summaries.metrics_line(metrics)]
    if "bleu" in metrics:
        lines += ["", "      Rows    BLEU    chrF  Source words"]
        row = "{rows:>10,}  {bleu:>6.1f}  {chrf:>6.1f}  {words}"
        return "\n".join([*lines, *(row.format(**group) for group in metrics["by_length"])])
    if "calibration_error" in metrics:
        lines.append(f"Expected calibration error {metrics['calibration_error']:.3f}")
    if "thresholds" in metrics:
        lines.append(thresholds_line(metrics["thresholds"]))
    if part := metrics.get("abstaining"):
        right = "" if part["accuracy"] is None else f", with accuracy {part['accuracy']:.1%}"
        lines.append(
            f"Abstaining below {part['threshold']:g}, it answers {part['answered']:.1%}{right}."
        )
    lines += ["", "      Rows  Precision  Recall      F1  Class"]
    for name, part in metrics["per_class"].items():
        figures = f"{part['precision']:>9.1%}  {part['recall']:>6.1%}  {part['f1']:>6.1%}"
        lines.append(f"{part['rows']:>10,}  {figures}  {printable(name)}")
    if "confusion" in metrics:
        lines += ["", *_confusion_lines(metrics["confusion"], list(metrics["per_class"]))]
    return "\n".join(lines)


def _confusion_lines(matrix: dict[str, dict[str, int]], names: list[str]) -> Iterator[str]:
    if len(names) > _MATRIX_CLASSES:
        cells = [(n, a, b) for a, row in matrix.items() for b, n in row.items() if a != b]
        yield "The commonest mistakes (--json has the whole confusion matrix):"
        for rows, true, answer in sorted(cells, reverse=True)[:_MATRIX_CLASSES]:
            yield f"{rows:>10,}  {printable(true)} taken for {printable(answer)}"
        return
    yield "".join(f"{f'as {n}':>8}" for n in range(1, len(names) + 1)) + "  True class"
    for number, true in enumerate(names, 1):
        row = "".join(f"{matrix.get(true, {}).get(answer, 0):>8,}" for answer in names)
        yield f"{row}  {number}: {printable(true)}"
