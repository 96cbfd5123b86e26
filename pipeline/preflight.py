"""Finds mistakes in a local job before any framework is imported."""

from dataclasses import replace
from pathlib import Path

from sana.core import events
from sana.core.errors import SanaError, count, quote_all
from sana.core.files import file_digest
from sana.corpus import checks
from sana.corpus.lexicons import BUILT_IN, LISTLESS, load_entries
from sana.corpus.reading.reader import Reader
from sana.corpus.survey import survey
from sana.corpus.vector_files import read_entries
from sana.pipeline.job import Job

# TFX finds its files by pattern.
_PATTERN_CHARACTERS = set("*?[]\\")


def preflight(job: Job) -> Job:
    """Returns the job with absolute paths, and the digests that make caching follow content."""
    run_dir = str(Path(str(job.run_dir)).resolve())
    if found := _PATTERN_CHARACTERS.intersection(run_dir):
        raise SanaError(
            f"TFX cannot work in {run_dir}; give --out a path without {quote_all(found)}."
        )
    data = survey(Reader(job.data, job.read))
    warnings = [*checks.reading_warnings(data), *checks.training_warnings(data)]
    held = checks.require_validation(data, job.config.data)
    digests = {"data": data.digest}
    if job.test:
        test = survey(Reader(job.test, job.read, split="test"))
        warnings += checks.reading_warnings(test)
        warnings += checks.unseen_label_warnings(list(data.labels), test)
        warnings += checks.overlap_warnings(data, test)
        digests["test"] = test.digest
    if job.lexicon not in LISTLESS:
        load_entries(job.lexicon, lambda _: None)
    elif job.lexicon == "rationales" and not data.rationale_rows:
        raise checks.no_rationales()
    if job.vectors:
        next(read_entries(Path(job.vectors), lambda _: None), None)
        digests["vectors"] = file_digest(Path(job.vectors))
    for warning in warnings:
        events.warn(warning)
    events.note(
        f"Read {count(data.rows, 'row')} in {len(data.labels):,} classes; "
        f"{count(len(held), 'text')} held out for validation."
    )
    return replace(
        job,
        data=_absolute(job.data),
        test=job.test and _absolute(job.test),
        lexicon=job.lexicon if job.lexicon in BUILT_IN else _absolute(job.lexicon),
        vectors=job.vectors and _absolute(job.vectors),
        run_dir=run_dir,
        digests=digests,
    )


def _absolute(source: str) -> str:
    return source if source.startswith("tfds:") else str(Path(source).resolve())
