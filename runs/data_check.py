"""The report behind `sana check`. TensorFlow is imported only for a lexicon or for drift."""

from contextlib import ExitStack
from itertools import islice
from typing import Any

from sana.core.config import Config
from sana.core.errors import SanaError
from sana.core.run_folder import RunFolder
from sana.corpus import checks
from sana.corpus.dataset import Dataset, chunks, read_once
from sana.corpus.lexicons.glossary_file import load_glossary
from sana.corpus.lexicons.list_file import ListSource
from sana.corpus.lexicons.sources import load_word_list
from sana.corpus.reading.columns import UnclearLabelError
from sana.corpus.reading.options import ReadOptions, for_test_rows
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.row import Row
from sana.corpus.reading.source_names import Source
from sana.corpus.renaming import Renaming
from sana.corpus.splits import assign_folds
from sana.corpus.survey import Survey, survey
from sana.runs.renames import stored_renames
from sana.training.checks import checked_classes

Report = dict[str, Any]
_SHOWN_ROWS = 5


def check_data(
    source: Source,
    options: ReadOptions,
    test: Source | None,
    lexicon: str | None,
    against: RunFolder | None,
    config: Config,
) -> Report:
    """Reports on data. What would stop training is under `errors`; unreadable data raises."""
    renaming = Renaming(stored_renames(against, against.latest()) if against else {})
    with ExitStack() as stack:
        try:
            reader = Reader(source, options, pairs=config.has_pairs, keep_unlabelled=True)
            data, found = stack.enter_context(read_once(reader, renaming))
        except UnclearLabelError:
            if not against or test is not None:
                raise
            # Texts from production have no labels, yet can drift.
            reader = Reader(source, options, labelled=False, pairs=config.has_pairs)
            data, found = stack.enter_context(read_once(reader))
            found.notices.append(f"{reader.source}: no label column was found.")
        training = None if against else config
        listed = ListSource(
            lexicon or "none",
            options,
            [*found.labels, *found.votes.spellings, *config.data.classes],
        )
        report, class_of_side = _check_rows(found, options, test, listed, training)
        report["sample"] = [_as_read(row) for row in islice(data, _SHOWN_ROWS)]
        if lexicon and lexicon not in ("none", "distill", "ner"):
            report["lexicon"] = coverage = _check_lexicon(data, listed, config, report["warnings"])
            if training:
                names = coverage["categories"]
                coverage["classes"] = {name: class_of_side.get(name.casefold()) for name in names}
        if against:
            from sana.runs.drift import drift_report, drift_warnings

            report["drift"] = drift_report(against, data.texts(), report["labels"])
            report["warnings"] += drift_warnings(report["drift"])
    return report


def _as_read(row: Row) -> dict[str, Any]:
    label = list(row.label) if isinstance(row.label, tuple) else row.label or None
    extras = {name: v for name, v in row.extras().items() if name in ("weight", "votes")}
    if row.votes:
        extras["votes"] = {
            s: list(v) if isinstance(v, tuple) else v or None for s, v in row.votes.items()
        }
    return {"text": row.text, "label": label, **extras}


def _check_rows(
    data: Survey,
    options: ReadOptions,
    test: Source | None,
    lexicon: ListSource,
    training: Config | None,
) -> tuple[Report, dict[str, str]]:
    """Also returns the class that each side of the word list speaks for."""
    checks.require_rows(data)
    warnings = [*checks.reading_warnings(data), *checks.training_warnings(data)]
    report: Report = {
        "rows": data.rows,
        "unlabelled": data.unlabelled,
        "multi_label": data.multi_label,
        "labels": data.labels,
        "skipped": data.skipped,
        "conflicting_texts": len(checks.conflicting_lines(data)),
        "warnings": warnings,
        "errors": [],
    }
    if data.votes.answered:
        report["weak_labels"] = dict(data.votes.answered)
    options = for_test_rows(options, data.multi_label)
    held_back = (
        survey(Reader(test, options, split="test", pairs=data.pairs)) if test is not None else None
    )
    if held_back:
        warnings += [*checks.reading_warnings(held_back), *checks.overlap_warnings(data, held_back)]
        report["test"] = {
            "rows": held_back.rows,
            "labels": held_back.labels,
            "skipped": held_back.skipped,
            "shared_texts": len(checks.shared_lines(data, held_back)),
            "unseen_labels": checks.unseen_labels(data.labels, held_back),
        }
    classes, class_of_side = list(data.labels), {}
    word_list = None if data.pairs else load_word_list(lexicon, lambda _: None)
    try:
        if training and word_list:
            ties = checked_classes(
                classes, bool(data.unlabelled), word_list, [], training, data.source, data.votes
            )
            classes, class_of_side = ties.classes, ties.class_of_side
            warnings += ties.warnings
        if training:
            report["validation"] = assign_folds(
                data.keys_by_class,
                training.data,
                is_quick=training.has_frozen_encoder,
                hard=data.hard_keys,
            ).describe()
        if held_back:
            warnings += checks.unseen_label_warnings(classes, data.multi_label, held_back)
    except SanaError as error:
        report["errors"].append(str(error))
    return report, class_of_side


def _check_lexicon(
    data: Dataset, lexicon: ListSource, config: Config, warnings: list[str]
) -> Report:
    # A mistake in the list is found before TensorFlow is imported.
    entries = (load_glossary if config.has_pairs else load_word_list)(lexicon, warnings.append)
    from sana.corpus.lexicons.annotation import Annotator, Marker, rationales
    from sana.corpus.lexicons.glossary import Linker

    marker: Marker
    if isinstance(entries, dict):
        marker = Linker(lexicon.name, entries, config.read_words)
    else:
        marker = Annotator(lexicon.name, entries, config.read_words, rationales, config.splitter)
    texts = 0
    for chunk in chunks(data):
        texts += len(marker.mark(chunk))
    coverage = marker.report()
    return {
        **coverage,
        "categories": {} if isinstance(entries, dict) else entries.categories(),
        "matched_texts": round(coverage["row_coverage"] * texts),
    }
