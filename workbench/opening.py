"""Reads what a session is started with, and brings it into the log. It never writes those files."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from pydantic import TypeAdapter

from sana.core import events
from sana.core.config import Config
from sana.core.earlier_run import inherited_settings
from sana.core.errors import SanaError, count, quote_all
from sana.core.run_folder import RunFolder
from sana.core.settings import resolve_config
from sana.corpus import checks
from sana.corpus.class_file import Classes, read_classes
from sana.corpus.dataset import read_once
from sana.corpus.labels import UNLABELLED, names_in
from sana.corpus.lexicons.list_file import ListSource
from sana.corpus.lexicons.sources import LISTLESS, load_word_list
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.row import Row
from sana.corpus.reading.source_names import Source, source_name
from sana.models.encoders.transformer.checkpoint import fetch_checkpoint
from sana.runs.reading import fitted_reading, trained_reading
from sana.serving.model_info import read_info
from sana.workbench.adopting import adopted, given_draft, news_in, run_draft, with_run_labels
from sana.workbench.draft import Draft
from sana.workbench.journal import START, Change, Journal
from sana.workbench.log import Log
from sana.workbench.settings import Settings, require_steerable
from sana.workbench.texts import Texts, numbered

FOLDER, LOG_FILE, _IMPORT = "workbench", "log.sqlite", "import"


@dataclass(frozen=True, kw_only=True)
class Options:
    """As for `sana.train`. A session remembers them, so they need be given only once."""

    lexicon: str | Path | None = None
    classes: Classes | None = None
    preset: str = "default"
    seed: int | None = None
    config: str | Path | None = None
    settings: Mapping[str, object] | None = None
    read: ReadOptions = field(default_factory=ReadOptions)


@dataclass(frozen=True)
class _Given:
    """What the files and flags have said so far, under their own names for the classes."""

    draft: Draft = field(default_factory=Draft)
    settings: dict[str, Any] = field(default_factory=dict)
    reading: dict[str, Any] = field(default_factory=dict)


_GIVEN = TypeAdapter(_Given)


class Opened(NamedTuple):
    run: RunFolder
    source: str
    texts: Texts
    settings: Settings
    journal: Journal


@contextmanager
def opened(data: Source, out: str | Path, options: Options) -> Iterator[Opened]:
    """Holds the run's log. No folder is made until the input has passed."""
    run = RunFolder(out)
    run.check_usable()
    with ExitStack() as stack:
        is_begun = (run.path / FOLDER / LOG_FILE).exists()
        journal = stack.enter_context(_held(run)) if is_begun else None
        records = journal.log.details(START, _IMPORT) if journal else {}
        before = _GIVEN.validate_python(records[max(records)]) if records else _Given()
        from_run = not records and bool(run.versions())
        own, config = _configs(run, options, before, from_run)
        trained = trained_reading(run, run.latest()) if from_run else ReadOptions(**before.reading)
        read = fitted_reading(trained, data, options.read, keep_unlabelled=True)
        rows, multi_label = _rows(data, read, config, is_settled=from_run or bool(records))
        settings = Settings.of(config, (row.text for row in rows), multi_label)
        fetch_checkpoint(settings.config(Draft()).model.pretrained)

        draft = journal.head.draft if journal else Draft()
        if from_run:
            draft = run_draft(run, config, with_list=str(options.lexicon) != "none")
        merged = with_run_labels(rows, run, multi_label) if from_run else rows
        known = journal.log.texts() if journal else []
        ids, new_texts = numbered((row.text for row in merged), known)
        given = _given(dict(zip(ids, rows, strict=False)), options, read, own, draft)
        news = news_in(given, before.draft)
        if from_run:
            news = replace(news, labels=given_draft(dict(zip(ids, merged, strict=True))).labels)
        draft = adopted(draft, news, has_unlabelled=len(news.labels) < len(rows))
        if unknown := draft.unknown_classes():
            raise SanaError(f"The settings name {quote_all(unknown)}; add those with --classes.")

        journal = journal or stack.enter_context(_held(run))
        journal.log.add_texts(new_texts)
        flags = {name: value for name, value in asdict(read).items() if value is not None}
        flags.pop("lexicon_column", None)
        now = _Given(before.draft.joined(given), dict(settings.fixed), flags)
        if now != before:
            kind, verb = (_IMPORT, "Took what was new in") if records else (START, "Started from")
            summary = f"{verb} {Path(source_name(data)).name} and the command's flags"
            journal.keep(Change(kind, summary, draft, _GIVEN.dump_python(now, mode="json")))
        by_id = {text: _unmarked(row) for text, row in zip(ids, merged, strict=True)}
        if kept := sorted(journal.once_labelled - by_id.keys()):
            events.note(f"Keeping {count(len(kept), 'labelled text')} that the data lacks.")
        texts = Texts(by_id | {text: Row(0, known[text]) for text in kept}, multi_label)
        yield Opened(run, source_name(data), texts, settings, journal)


@contextmanager
def _held(run: RunFolder) -> Iterator[Journal]:
    """The system frees the lock when the process dies."""
    run.create()
    (run.path / FOLDER).mkdir(exist_ok=True)
    lock = FileLock(run.path / FOLDER / ".lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise SanaError(
            f"{run.path} is open in another workbench; use that one's address, or stop it."
        ) from None
    try:
        with closing(Log(run.path / FOLDER / LOG_FILE)) as log:
            yield Journal(log)
    finally:
        lock.release()


def _configs(
    run: RunFolder, options: Options, before: _Given, from_run: bool
) -> tuple[Config, Config]:
    """Returns the settings that this command gives, and those over the remembered ones."""
    own = resolve_config(options.preset, options.config, options.settings, options.seed)
    earlier = Config().updated(inherited_settings(run.path) if from_run else before.settings)
    require_steerable(earlier, f"The model in {run.path}")
    if from_run:  # Its data may have shown this, and not its settings.
        info = read_info(run.model(run.latest()))
        earlier = earlier.updated({"data.multi_label": bool(info["thresholds"])})
    config = earlier.updated(own.given())
    require_steerable(config, "With these settings, the model")
    return own, config


def _rows(
    data: Source, read: ReadOptions, config: Config, is_settled: bool
) -> tuple[list[Row], bool]:
    """Also says whether a text may have several labels."""
    several = config.data.multi_label or bool(read.multi_label)
    read = replace(read, multi_label=True) if several else read
    with read_once(Reader(data, read, keep_unlabelled=True)) as (rows, survey):
        checks.require_rows(survey)
        for warning in checks.reading_warnings(survey):
            events.warn(warning)
        several |= survey.multi_label
        if is_settled and several and not config.data.multi_label:
            raise SanaError(
                f"This run gives each text one label, and {survey.source} is multi-label; give "
                "--no-multi-label, or another --out."
            )
        return list(rows), several


def _given(
    rows: dict[int, Row], options: Options, read: ReadOptions, own: Config, draft: Draft
) -> Draft:
    lexicon = str(options.lexicon or "none")
    if lexicon in LISTLESS and lexicon != "none":
        raise SanaError(f"--lexicon {lexicon} has no entries to edit; give a word list.")
    classes = dict.fromkeys(own.data.classes, "") | own.data.descriptions
    classes |= {n: line or classes.get(n, "") for n, line in read_classes(options.classes).items()}
    names = {*classes, *draft.classes, *(n for row in rows.values() for n in names_in(row.label))}
    word_list = load_word_list(ListSource(lexicon, read, names), events.note)
    return given_draft(rows, classes, word_list, own)


def _unmarked(row: Row) -> Row:
    return row._replace(label=UNLABELLED, drawn=False, suggested=False)
