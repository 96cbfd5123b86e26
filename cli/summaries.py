"""Results as text for people."""

import shlex
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sana.api import TrainResult
from sana.core.errors import count, printable, quote_all
from sana.core.run_folder import REPORT_PAGE

_LISTED_CLASSES = 30
_MATRIX_CLASSES = 12


def metrics_line(metrics: dict[str, Any]) -> str:
    if not metrics["rows"]:
        return "nothing could be measured"
    if "bleu" in metrics:
        scores = f"BLEU {metrics['bleu']:.1f}, chrF {metrics['chrf']:.1f}"
        exact = f"exactly right {metrics['exact_match']:.1%}"
        return f"{scores}, {exact} on {count(metrics['rows'], 'row')}"
    right = "{accuracy:.1%} (95% interval {accuracy_low:.1%} to {accuracy_high:.1%})".format(
        **metrics
    )
    lead = f"accuracy {right}, balanced accuracy {metrics['balanced_accuracy']:.1%}"
    if "micro_f1" in metrics:
        lead = f"all labels right {right}, micro F1 {metrics['micro_f1']:.1%}"
    return f"{lead}, macro F1 {metrics['macro_f1']:.1%} on {count(metrics['rows'], 'row')}"


def evaluation_summary(metrics: dict[str, Any]) -> str:
    lines = [metrics_line(metrics)]
    if "bleu" in metrics:
        lines += ["", "      Rows    BLEU    chrF  Source words"]
        row = "{rows:>10,}  {bleu:>6.1f}  {chrf:>6.1f}  {words}"
        return "\n".join([*lines, *(row.format(**group) for group in metrics["by_length"])])
    if "calibration_error" in metrics:
        lines.append(f"Expected calibration error {metrics['calibration_error']:.3f}")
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


def check_summary(report: dict[str, Any]) -> str:
    lines = [f"{count(report['rows'], 'usable row')}, {len(report['skipped']):,} skipped"]
    labels = sorted(report["labels"].items(), key=lambda item: -item[1])
    for name, rows in labels[:_LISTED_CLASSES]:
        lines.append(f"{rows:>10,}  {rows / report['rows']:>6.1%}  {printable(name)}")
    if len(labels) > _LISTED_CLASSES:
        lines.append(f"  and {len(labels) - _LISTED_CLASSES:,} smaller classes; --json lists all")
    if "validation" in report:
        lines.append(f"In training: {report['validation']}.")
    if test := report.get("test"):
        lines.append(
            f"Test: {count(test['rows'], 'row')}, {count(test['shared_texts'], 'text')} shared"
        )
    if "lexicon" in report:
        lines += _coverage_lines(report["lexicon"])
    for name, part in report.get("drift", {}).items():
        if name != "version":
            lines.append(f"{'Drift' if part['drifted'] else 'No drift'}: {part['summary']}")
    return "\n".join(lines)


def train_summary(result: TrainResult, run: str) -> str:
    lines = [""]
    if result.lexicon["word_coverage"] or result.lexicon["unmatched"]:
        lines += _coverage_lines(result.lexicon)
    if len(result.rounds) > 1:
        lines.append("Round  lambda  words passed  validation accuracy")
        for entry in result.rounds:
            passed = f"{entry['pass_rate']:.2%}" if "pass_rate" in entry else "-"
            accuracy = f"{entry['validation']['accuracy']:.1%}" if entry["validation"] else "-"
            lines.append(
                f"{entry['round']:>5}  {entry['lambda']:>6g}  {passed:>12}  {accuracy:>19}"
            )
        before = ", before adaptation" * (result.kept_round == 0)
        lines.append(f"Kept round {result.kept_round}{before}: the {result.kept_because}.")
    lines.append(f"Validation: {metrics_line(result.validation)}")
    if result.test:
        lines.append(f"Test:       {metrics_line(result.test)}")
    state = "Published" if result.is_new else "Already published"
    folder = shlex.quote(f"./{run}" if run.startswith("-") else run)
    return "\n".join(
        [
            *lines,
            f"{state} as version {result.version}: {result.model}",
            f"Report: {result.report}",
            *([f"Word list to edit and give to --lexicon: {result.audit}"] if result.audit else []),
            "",
            "Next:",
            f'  sana predict {folder} "a text to explain"',
            f"  sana serve {folder}",
            f"  tensorboard --logdir {folder}/tensorboard",
        ]
    )


def study_summary(study: dict[str, Any], folder: str) -> str:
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


def _coverage_lines(coverage: dict[str, Any]) -> Iterator[str]:
    yield (
        f"Lexicon {printable(coverage['source'])} marks {coverage['word_coverage']:.1%} of the "
        f"words, in {coverage['row_coverage']:.1%} of the texts."
    )
    if coverage["unmatched"]:
        yield (
            f"{coverage['matched_entries']:,} of its {coverage['entries']:,} entries match. "
            f"Unmatched: {quote_all(coverage['unmatched'], 5)}."
        )
