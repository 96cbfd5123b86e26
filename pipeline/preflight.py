"""Finds mistakes in a local job before any framework is imported."""

from dataclasses import replace
from pathlib import Path

from sana.core import events
from sana.core.earlier_run import KINDS, require_same_kind, require_same_task
from sana.core.errors import SanaError, count, quote_all
from sana.core.files import file_digest
from sana.core.run_folder import RunFolder
from sana.corpus import checks
from sana.corpus.labels import named_weights
from sana.corpus.lexicons.glossary_file import load_glossary
from sana.corpus.lexicons.sources import BUILT_IN, load_word_list
from sana.corpus.reading.options import for_test_rows
from sana.corpus.reading.reader import Reader
from sana.corpus.survey import survey
from sana.corpus.vector_files import read_entries
from sana.models.encoders.transformer.checkpoint import fetch_checkpoint
from sana.pipeline.job import Job
from sana.serving.model_info import has_pairs, read_info

# TFX finds its files by pattern.
_PATTERN_CHARACTERS = set("*?[]\\")


def preflight(job: Job) -> Job:
    """Returns the job with absolute paths, and the digests that make caching follow content."""
    run_dir = str(Path(str(job.run_dir)).resolve())
    if found := _PATTERN_CHARACTERS.intersection(run_dir):
        raise SanaError(
            f"TFX cannot work in {run_dir}; give --out a path without {quote_all(found)}."
        )
    run = RunFolder(run_dir)
    if run.versions() and not job.force:
        had_pairs = has_pairs(read_info(run.model(run.latest())))
        if had_pairs != job.config.has_pairs:
            raise SanaError(
                f"{job.run_dir} serves {KINDS[had_pairs]}, and its callers expect one; check "
                "--task, give another --out, or give --force to replace it."
            )
    return replace(checked_inputs(job), run_dir=run_dir)


def checked_inputs(job: Job) -> Job:
    pairs = job.config.has_pairs
    data = survey(Reader(job.data, job.read, pairs=pairs))
    warnings = [*checks.reading_warnings(data), *checks.training_warnings(data)]
    held = checks.require_validation(data, job.config.data)
    digests = {"data": data.digest}
    read, classes = for_test_rows(job.read, data.multi_label), list(data.labels)
    if job.earlier:
        digests["earlier"] = file_digest(RunFolder(job.earlier).trainable_model())
        classes = sorted({*classes, *_earlier_classes(job, data.multi_label)})
    if isinstance(job.config.training.class_weights, dict):
        named_weights(job.config.training.class_weights, classes)
    if job.test:
        test = survey(Reader(job.test, read, split="test", pairs=pairs))
        warnings += checks.reading_warnings(test)
        warnings += checks.unseen_label_warnings(classes, data.multi_label, test)
        warnings += checks.overlap_warnings(data, test)
        digests["test"] = test.digest
    (load_glossary if pairs else load_word_list)(job.lexicon, lambda _: None)
    if job.lexicon == "rationales" and not data.rationale_rows:
        raise checks.no_rationales()
    if job.vectors:
        next(read_entries(Path(job.vectors), lambda _: None), None)
        digests["vectors"] = file_digest(Path(job.vectors))
    for name in job.pretrained_models().values():
        fetch_checkpoint(name)
    for warning in warnings:
        events.warn(warning)
    rows = f"{count(data.rows, 'row')} in {len(data.labels):,} classes"
    events.note(
        f"Read {count(data.rows, 'pair') if pairs else rows}; "
        f"{count(len(held), 'text')} held out for validation."
    )
    return replace(
        job,
        data=_absolute(job.data),
        test=job.test and _absolute(job.test),
        lexicon=job.lexicon if job.lexicon in BUILT_IN else _absolute(job.lexicon),
        vectors=job.vectors and _absolute(job.vectors),
        earlier=job.earlier and _absolute(job.earlier),
        read=read,
        digests=digests,
    )


def _earlier_classes(job: Job, multi_label: bool) -> list[str]:
    run = RunFolder(str(job.earlier))
    info, config = read_info(run.model(run.latest())), run.record(run.latest())["config"]
    require_same_task(has_pairs(info), job.config)
    kind = config["model"]["encoder"], config["ngrams"]["enabled"], bool(info.get("thresholds"))
    require_same_kind(*kind, job.config, multi_label)
    return info.get("classes", [])


def _absolute(source: str) -> str:
    return source if source.startswith("tfds:") else str(Path(source).resolve())
