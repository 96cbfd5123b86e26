"""The report behind `sana check`. TensorFlow is imported only for a lexicon or for drift."""

from itertools import islice
from typing import Any

from sana.core.config import Config
from sana.core.errors import SanaError
from sana.core.run_folder import RunFolder
from sana.corpus import checks
from sana.corpus.lexicons.glossary_file import load_glossary
from sana.corpus.lexicons.sources import load_word_list
from sana.corpus.reading.columns import UnclearLabelError
from sana.corpus.reading.options import ReadOptions, for_test_rows
from sana.corpus.reading.reader import Reader
from sana.corpus.survey import survey

Report = dict[str, Any]


def check_data(
    source: str,
    options: ReadOptions,
    test: str | None,
    lexicon: str | None,
    against: RunFolder | None,
    pairs: bool = False,
) -> Report:
    """Raises if the data cannot be read. What would stop training is listed under `errors`."""
    if against:
        against.latest()
    reader = Reader(source, options, pairs=pairs)
    try:
        report = _check_labelled(reader, options, test, for_training=not against)
    except UnclearLabelError:
        if not against or test:
            raise
        # Texts from production have no labels, yet can drift.
        reader = Reader(source, options, labelled=False, pairs=pairs)
        report = {"rows": sum(1 for _ in reader), "labels": {}, "skipped": [], "errors": []}
        report["warnings"] = [*reader.notices, f"{source}: no label column was found."]
    if pairs and lexicon not in (None, "none"):
        report["lexicon"] = _check_glossary(reader, str(lexicon), report["warnings"])
    elif lexicon not in (None, "none", "distill", "ner"):
        report["lexicon"] = _check_lexicon(reader, str(lexicon), report["warnings"])
    if against:
        from sana.analysis.drift import drift_report, drift_warnings

        report["drift"] = drift_report(against, (row.text for row in reader), report["labels"])
        report["warnings"] += drift_warnings(report["drift"])
    return report


def _check_labelled(
    reader: Reader, options: ReadOptions, test: str | None, for_training: bool
) -> Report:
    data = survey(reader)
    checks.require_rows(data)
    warnings = [*checks.reading_warnings(data), *checks.training_warnings(data)]
    report: Report = {
        "rows": data.rows,
        "labels": data.labels,
        "skipped": data.skipped,
        "conflicting_texts": len(checks.conflicting_lines(data)),
        "warnings": warnings,
        "errors": [],
    }
    options = for_test_rows(options, data.multi_label)
    held_back = survey(Reader(test, options, split="test", pairs=data.pairs)) if test else None
    if held_back:
        warnings += [*checks.reading_warnings(held_back), *checks.overlap_warnings(data, held_back)]
        report["test"] = {
            "rows": held_back.rows,
            "labels": held_back.labels,
            "skipped": held_back.skipped,
            "shared_texts": len(checks.shared_lines(data, held_back)),
            "unseen_labels": checks.unseen_labels(data.labels, held_back),
        }
    try:
        if for_training:
            checks.require_classes(data)
        if held_back:
            warnings += checks.unseen_label_warnings(list(data.labels), data.multi_label, held_back)
    except SanaError as error:
        report["errors"].append(str(error))
    return report


def _check_lexicon(reader: Reader, lexicon: str, warnings: list[str]) -> Report:
    word_list = load_word_list(lexicon, warnings.append)
    from sana.corpus.lexicons.annotation import Annotator
    from sana.corpus.words import encode, split_words

    annotator = Annotator(lexicon, word_list)
    rows = iter(reader)
    while chunk := list(islice(rows, 2000)):
        words = split_words(encode([row.text for row in chunk])).first(Config().words.max_words)
        spans = [row.rationale or [] for row in chunk]
        annotator.count(
            annotator.annotate(words.folded, words.starts, words.ends, spans), words.folded
        )
    return annotator.report()


def _check_glossary(reader: Reader, lexicon: str, warnings: list[str]) -> Report:
    glossary = load_glossary(lexicon, warnings.append)
    from sana.corpus.lexicons.glossary import Linker
    from sana.corpus.words import encode, split_words

    linker, rows = Linker(lexicon, glossary), iter(reader)
    while chunk := list(islice(rows, 2000)):
        sides = [row.text for row in chunk], [str(row.label) for row in chunk]
        linker.link(*(split_words(encode(texts)).folded for texts in sides))
    return linker.report()
