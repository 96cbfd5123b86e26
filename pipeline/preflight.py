"""Finds mistakes in a local job before any framework is imported."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sana.core import events
from sana.core.earlier_run import KINDS, require_same_kind
from sana.core.encoders import RECURRENT
from sana.core.errors import SanaError, count, quote, quote_all
from sana.core.files import digest, file_digest
from sana.core.run_folder import TRAINED_KEYS_FILE, RunFolder
from sana.corpus import checks
from sana.corpus.lexicons.glossary_file import load_glossary
from sana.corpus.lexicons.list_file import ListSource
from sana.corpus.lexicons.sources import BUILT_IN, load_word_list
from sana.corpus.reading.options import ReadOptions, for_test_rows
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.source_names import Source
from sana.corpus.renaming import Renaming
from sana.corpus.sources import save_test, save_training, saved_splits
from sana.corpus.splits import assign_folds
from sana.corpus.survey import Survey
from sana.corpus.vector_files import read_entries
from sana.corpus.votes import needs_pretrained_encoder
from sana.models.encoders.choice import encoder_settings
from sana.models.encoders.transformer.checkpoint import fetch_checkpoint
from sana.pipeline.job import Job
from sana.pipeline.rename_checks import check_renames
from sana.runs.reading import SIDE_ROLES, reading_for, side_flags, trained_reading
from sana.runs.recipe import Recipe
from sana.serving.model_info import has_pairs, read_info
from sana.training.checks import checked_classes

# TFX and TensorFlow find their files by pattern.
_PATTERN_CHARACTERS = set("*?[]\\")


class Sources(NamedTuple):
    data: Source
    test: Source | None = None
    validation: Source | None = None
    unlabelled: Source | None = None


@contextmanager
def prepared(job: Job, sources: Sources) -> Iterator[Job]:
    """Checks a job, and then holds its run folder, with the rows saved there for Ingest."""
    run = RunFolder(Path(str(job.run_dir)).resolve())
    RunFolder(str(job.run_dir)).check_usable()
    if found := _PATTERN_CHARACTERS.intersection(str(run.path)):
        raise SanaError(
            f"TensorFlow cannot work in {run.path}; give --out a path without {quote_all(found)}."
        )
    if run.versions() and not job.force:
        had_pairs = has_pairs(read_info(run.model(run.latest())))
        if had_pairs != job.config.has_pairs:
            raise SanaError(
                f"{job.run_dir} serves {KINDS[had_pairs]}, and its callers expect one; check "
                "--task, give another --out, or give --force to replace it."
            )
    if run.versions() and not job.earlier:
        _warn_of_what_is_dropped(job, run, sources.data)
    # No run folder is made until the input has passed.
    with tempfile.TemporaryDirectory() as scratch:
        checked, _ = checked_inputs(job, sources, Path(scratch))
        with RunFolder(str(job.run_dir)).locked():
            shutil.rmtree(run.sources, ignore_errors=True)
            try:
                for role in Path(scratch).iterdir():
                    shutil.move(role, run.sources / checked.digests[role.name])
                yield replace(checked, run_dir=str(run.path))
            finally:
                shutil.rmtree(run.sources, ignore_errors=True)


def checked_inputs(job: Job, sources: Sources, folder: Path) -> tuple[Job, Survey]:
    """Reads the sources into `train` and `test` under `folder`, and checks every other input.

    The job comes back with absolute paths, and the digests that make caching follow content.
    """
    pairs, seen = job.config.has_pairs, set[int]()
    if job.earlier:
        job = replace(job, read=_inherited_reading(RunFolder(job.earlier), job, sources))
    renaming = Renaming(job.config.data.renamed)
    given = sources.data, sources.validation, sources.unlabelled
    data, held = save_training(*given, job.read, pairs, folder / "train", renaming)
    warnings = [*checks.reading_warnings(data), *checks.training_warnings(data)]
    digests = {"train": digest(data.digest, held and held.digest)}
    data = replace(data, multi_label=data.multi_label or job.config.data.multi_label)
    read, classes = for_test_rows(job.read, data.multi_label), list[str]()
    recipe = job.earlier_recipe()
    if job.earlier:
        trainable = RunFolder(job.earlier).trainable_model()
        digests["earlier"] = digest(file_digest(trainable), repr(recipe))
        classes = _earlier_classes(job, data.multi_label)
        seen = set(np.load(trainable.with_name(TRAINED_KEYS_FILE)).tolist())
    named = [*data.labels, *data.votes.spellings, *job.config.data.classes, *renaming.table]
    lexicon = ListSource(job.lexicon or "none", job.read, named)
    if pairs:
        load_glossary(lexicon, lambda _: None)
    else:
        word_list = load_word_list(lexicon, lambda _: None)
        if job.lexicon is None:
            word_list = recipe.word_list
        check_renames(job, data, word_list, classes)
        word_list = renaming.word_list(word_list)
        classes, _, doubts = checked_classes(
            list(data.labels),
            bool(data.unlabelled),
            word_list,
            classes,
            job.config,
            data.source,
            data.votes,
        )
        warnings += doubts
    if held:
        checks.require_known_labels(data, classes, held)
        warnings += checks.held_back_warnings(data, classes, held)
    if sources.test is not None:
        test = save_test(sources.test, read, pairs, folder / "test", renaming)
        warnings += checks.held_back_warnings(data, classes, test)
        warnings += checks.hard_text_warnings(test)
        digests["test"] = test.digest
    if job.lexicon == "rationales" and not data.rationale_rows:
        raise checks.no_rationales()
    if job.vectors:
        next(read_entries(Path(job.vectors), lambda _: None), None)
        digests["vectors"] = file_digest(Path(job.vectors))
    texts = saved_splits(folder / "train")["train"].texts()
    job = replace(job, config=job.config.updated(encoder_settings(job.config, texts, data.rows)))
    if data.votes.answered and job.config.model.encoder in RECURRENT:
        raise needs_pretrained_encoder()
    for name in job.pretrained_models().values():
        fetch_checkpoint(name)
    for warning in warnings:
        events.warn(warning)
    rows = f"{count(data.rows, 'row')} in {len(classes):,} classes"
    rows += f", and {count(data.unlabelled, 'unlabelled text')}" * bool(data.unlabelled)
    judging = assign_folds(
        data.keys_by_class, job.config.data, seen, job.config.has_frozen_encoder, data.hard_keys
    ).describe()
    events.note(
        f"Read {count(data.rows, 'pair') if pairs else rows}; "
        f"{count(held.rows, 'row') + ' given for validation' if held else judging}."
    )
    checked = replace(
        job,
        lexicon=job.lexicon if job.lexicon in BUILT_IN else job.lexicon and _absolute(job.lexicon),
        vectors=job.vectors and _absolute(job.vectors),
        earlier=job.earlier and _absolute(job.earlier),
        digests=digests,
    )
    return checked, data


def _reading_as_in(run: RunFolder, job: Job, data: Source) -> ReadOptions:
    """Adds the flags that a run's data was read with, where they fit the new data."""
    kind = {"pairs": job.config.has_pairs, "keep_unlabelled": True}
    return reading_for(run.model(run.latest()), data, job.read, **kind)


def _inherited_reading(run: RunFolder, job: Job, sources: Sources) -> ReadOptions:
    """The weak labels and weights of the `--from` run may be in the data or in `--unlabelled`."""
    read, trained = _reading_as_in(run, job, sources.data), trained_reading(run, run.latest())
    if sources.unlabelled is not None and (trained.weak_label_column or trained.weight_column):
        readers = (
            Reader(s, read, keep_unlabelled=True) for s in (sources.data, sources.unlabelled)
        )
        records = [record for reader in readers for record in reader.sample()]
        read = replace(read, **side_flags(trained, job.read, records))
    _warn_of_dropped_columns(trained, read, "The --from run was trained with")
    return read


def _warn_of_dropped_columns(trained: ReadOptions, read: ReadOptions, before: str) -> None:
    for flag in (f"{role}_column" for role in SIDE_ROLES):
        if getattr(trained, flag) and not getattr(read, flag):
            events.warn(
                f"{before} --{flag.replace('_', '-')} {quote(getattr(trained, flag))}, and this "
                "training reads no such column. If the data has one, give that flag."
            )


def _warn_of_what_is_dropped(job: Job, run: RunFolder, data: Source) -> None:
    """Without --from, a training takes nothing from the run that it is published in."""
    try:
        source = Recipe.read(run.record_folder(run.latest())).source
        described = run.record(run.latest())["config"]["data"].get("descriptions")
        with events.without("note", "warning"):
            fitting = _reading_as_in(run, job, data)
    except SanaError:  # --force can replace a version whose records are damaged.
        return
    before = f"Version {run.latest()} was trained with"
    if source != "none" and "lexicon" not in job.options:
        events.warn(
            f"{before} the lexicon {source}, and this training has none. Give it again with "
            "--lexicon, or give --lexicon none."
        )
    if described and not (job.config.data.descriptions or "lexicon" in job.options):
        events.warn(
            f"{before} class descriptions, and this training has none. Give them again with "
            "--classes, or give --from."
        )
    _warn_of_dropped_columns(fitting, job.read, before)
    if (column := fitting.text_column) != job.read.text_column:
        events.warn(
            f"{before} --text-column {quote(column)}, and this training is not. Give that flag "
            "again, or name the column that you want."
        )


def _earlier_classes(job: Job, multi_label: bool) -> list[str]:
    run = RunFolder(str(job.earlier))
    info, config = read_info(run.model(run.latest())), run.record(run.latest())["config"]
    kind = config["model"]["encoder"], config["ngrams"]["enabled"], bool(info.get("thresholds"))
    require_same_kind(*kind, job.config, multi_label)
    return info.get("classes", [])


def _absolute(source: str) -> str:
    return str(Path(source).resolve())
