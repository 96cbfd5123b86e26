"""The Python interface. Heavy imports wait until a function needs them."""

import errno
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sana.analysis.reports.verdict import Summary
from sana.core import events
from sana.core.errors import SanaError
from sana.core.run_folder import RunFolder, model_folder
from sana.corpus import checks
from sana.corpus.class_file import Classes, read_classes
from sana.corpus.class_settings import with_classes
from sana.corpus.dataset import Dataset, read_once
from sana.corpus.reading.options import ReadOptions, for_test_rows
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.source_names import Source
from sana.corpus.renaming import Renames, Renaming
from sana.serving.model_info import has_pairs, read_info

if TYPE_CHECKING:
    from sana.runs.package import PackageResult
    from sana.runs.pruning import Pruned
    from sana.serving.runtime.client import Client

PathLike = str | Path
PACKAGE_NAME = "sana_model"
_NO_STUDY = "A study compares classifiers; for pairs, train with and without --lexicon instead."


@dataclass(frozen=True, kw_only=True)
class TrainResult:
    model: Path  # The published SavedModel.
    report: Path  # The HTML report.
    audit: Path | None  # A classifier's audit, as a word list to edit.
    version: int
    is_new: bool  # False when this very model was published already.
    validation: dict[str, Any]
    test: dict[str, Any] | None
    lexicon: dict[str, Any]
    rounds: list[dict[str, Any]]  # Round 0 is the model before adaptation.
    kept_round: int
    kept_because: str
    steps: dict[str, str]  # "done" or "cached" for each pipeline step.
    thresholds: dict[str, Any] | None = None  # See docs/thresholds.md.
    verdict: Summary | None = None  # What a classifier's report leads with.
    runner: str = "tfx"  # Or "direct".
    sources: list[dict[str, Any]] | None = None  # Each weak source's coverage and trust.


def check(
    data: Source,
    *,
    test: Source | None = None,
    lexicon: PathLike | None = None,
    against: PathLike | None = None,
    read: ReadOptions | None = None,
    task: str | None = None,
    classes: Classes | None = None,
) -> dict[str, Any]:
    """Returns what `sana check --json` prints. `against` sets the task, if none is given."""
    from sana.core.settings import resolve_config
    from sana.runs.data_check import check_data
    from sana.runs.reading import reading_for

    run, read = RunFolder(against) if against else None, read or ReadOptions()
    if run:
        task = task or read_info(run.model(run.latest()))["task"]
        kind = {"pairs": task == "seq2seq", "keep_unlabelled": True}
        read = reading_for(run.model(run.latest()), data, read, **kind)
    config = with_classes(resolve_config(task=task), read_classes(classes))
    return check_data(data, read, test, _text(lexicon), run, config)


def train(
    data: Source,
    out: PathLike,
    *,
    test: Source | None = None,
    lexicon: PathLike | None = None,
    vectors: PathLike | None = None,
    preset: str = "default",
    seed: int | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, object] | None = None,
    read: ReadOptions | None = None,
    force: bool = False,
    start_from: PathLike | None = None,
    task: str | None = None,
    validation: Source | None = None,
    unlabelled: Source | None = None,
    classes: Classes | None = None,
    rename: Renames | None = None,
    runner: str | None = None,
) -> TrainResult:
    """Runs the pipeline and publishes the model in the folder `out`.

    `data`, `test` and `validation` are paths or DataFrames. `validation` is never trained on.
    `unlabelled` adds texts without labels. `classes` is names, {name: description} or a file of
    those. `rename` is {old: new}; two classes with one new name are merged.
    `config` is a TOML file, and `settings` holds overrides such as {"training.epochs": 3}.
    `start_from` is an earlier run, whose latest model, settings and word list it starts from.
    `task` is "classification", or "seq2seq" for pairs of a source and a target.
    `runner` is "tfx", the default where TFX is installed, or "direct".
    Progress goes to the `sana` logger. Raises NotPublishedError if the model fails a check.
    """
    from sana.pipeline.job import make_job
    from sana.pipeline.preflight import Sources, prepared
    from sana.pipeline.supervisor import disk_full, supervise

    job = make_job(
        data,
        out,
        test=test,
        validation=validation,
        unlabelled=unlabelled,
        classes=classes,
        rename=rename,
        lexicon=lexicon,
        vectors=vectors,
        preset=preset,
        seed=seed,
        config=config,
        settings=settings,
        read=read,
        force=force,
        start_from=start_from,
        task=task,
        runner=runner,
    )
    run = RunFolder(out)
    try:
        with (
            events.warning_once(),
            prepared(job, Sources(data, test, validation, unlabelled)) as job,
        ):
            events.note(f"Runner: {job.runner}.")
            result = supervise(job, run)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise disk_full(run) from None
        raise SanaError(f"{error.filename or out}: {error.strerror}; check that path.") from None
    paths = {"report": run.report, "audit": result["audit"] and run.path / result["audit"]}
    return TrainResult(model=run.model(result["version"]), **result | paths)


def study(
    data: Source,
    out: PathLike,
    *,
    test: Source | None = None,
    lexicon: PathLike | None = None,
    vectors: PathLike | None = None,
    preset: str = "default",
    seed: int | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, object] | None = None,
    read: ReadOptions | None = None,
    start_from: PathLike | None = None,
    seeds: int = 5,
    learning_curve: bool = False,
    other_domain: PathLike | None = None,
    faithfulness: bool = False,
    robustness: bool = False,
    estimate_only: bool = False,
) -> dict[str, Any]:
    """Finds out whether `lexicon` helps, and returns what `sana study --json` prints.

    The folder `out` gets report.html and each finished training, so a second call resumes.
    """
    from sana.pipeline.job import make_job
    from sana.pipeline.preflight import Sources, checked_inputs
    from sana.studies.request import Request, StudyFolder, require_seeds

    job = make_job(
        data,
        out,
        lexicon=lexicon,
        vectors=vectors,
        preset=preset,
        seed=seed,
        config=config,
        settings=settings,
        read=read,
        start_from=start_from,
    )
    if job.config.has_pairs:
        raise SanaError(_NO_STUDY)
    require_seeds(seeds)
    folder = StudyFolder(out)
    folder.check_usable()
    with tempfile.TemporaryDirectory() as scratch:
        checked, survey = checked_inputs(job, Sources(data, test), Path(scratch))
        inherited = job.earlier_recipe()
        request = Request(
            rows=Dataset.saved_in(Path(scratch, "train/train")),
            survey=survey,
            test=None if test is None else Dataset.saved_in(Path(scratch, "test/test")),
            lexicon=job.lexicon or inherited.source,
            inherited_list=None if job.lexicon else inherited.word_list,
            vectors=job.vectors,
            earlier=job.earlier,
            config=checked.config,
            read=checked.read,
            seeds=seeds,
            learning_curve=learning_curve,
            other_domain=_text(other_domain),
            faithfulness=faithfulness,
            robustness=robustness,
        )
        from sana.studies.conduct import conduct

        return conduct(request, folder, estimate_only)


def load(run: PathLike, *, version: int | None = None) -> Any:
    """Loads a run's latest model, or the given version, or a SavedModel copied out of a run.

    Its `predict` returns Predictions from a classifier, and Translations from an encoder-decoder.
    """
    folder = model_folder(Path(run), version)
    from sana.serving.runtime.predictor import load_predictor

    return load_predictor(folder)


def package(
    run: PathLike, output: PathLike, *, name: str = PACKAGE_NAME, int8: bool = False
) -> "PackageResult":
    """Writes a run's latest classifier into the folder `output`, as a wheel without TensorFlow.

    Installed, it gives `import NAME; model = NAME.load()`. `int8` quantises the encoder.
    It raises SanaError, and writes nothing, unless the wheel answers as the run does.
    """
    from sana.runs.package import package_run

    return package_run(RunFolder(run), Path(output), name, int8)


def connect(url: str, *, timeout: float = 30, retries: int = 3, batch_size: int = 64) -> "Client":
    """Returns a client for http(s)://HOST:PORT or grpc(s)://HOST:PORT.

    Each request holds at most `batch_size` texts, and is retried on temporary failures.
    """
    from sana.serving.runtime.client import Client

    return Client(url, timeout, retries, batch_size)


def evaluate(
    run: PathLike, data: Source, *, version: int | None = None, read: ReadOptions | None = None
) -> dict[str, Any]:
    """Returns what `sana evaluate --json` prints."""
    from sana.runs.reading import reading_for, run_of

    info = read_info(model := model_folder(Path(run), version))
    multi_label = bool(info.get("thresholds"))
    options = for_test_rows(read or ReadOptions(), multi_label)
    options = reading_for(model, data, options, split="test", pairs=has_pairs(info))
    reader = Reader(data, options, split="test", pairs=has_pairs(info))
    with read_once(reader, Renaming(info.get("renamed"))) as (rows, found):
        unseen = checks.unseen_label_warnings(info.get("classes", []), multi_label, found)
        for warning in [
            *checks.reading_warnings(found),
            *unseen,
            *checks.hard_text_warnings(found),
        ]:
            events.warn(warning)
        from sana.analysis.evaluation.answers import score
        from sana.runs.version_data import learned_rows

        if (home := run_of(model)) and (learned := learned_rows(home.records / model.name, rows)):
            events.warn(
                f"The model trained on {learned:,} of these rows, which flatters its score. "
                "Evaluate on other texts."
            )

        return score(load(model), rows)


def suggest(
    run: PathLike,
    data: Source,
    *,
    count: int = 20,
    output: PathLike | None = None,
    read: ReadOptions | None = None,
) -> dict[str, Any]:
    """Returns what `sana suggest --json` prints: at most `count` suggestions of each kind.

    `output` names a sheet to write, which a person fills in and gives back to `train`.
    """
    from sana.runs.suggest import suggest_for_run

    return suggest_for_run(RunFolder(run), data, count, output, read or ReadOptions())


def diff(
    run: PathLike,
    other: PathLike | None = None,
    *,
    data: Source,
    versions: Sequence[int] | None = None,
    read: ReadOptions | None = None,
) -> dict[str, Any]:
    """Returns what `sana diff --json` prints.

    It goes from `run` to `other`, or else from the run's previous version to its latest.
    `versions` names the two versions instead.
    """
    from sana.runs.diff_runs import diff_runs

    return diff_runs(
        Path(run), Path(other) if other else None, versions, data, read or ReadOptions()
    )


def rollback(run: PathLike, *, to: int | None = None) -> int:
    """Publishes an earlier version again under a new number, and returns that number."""
    from sana.serving.publishing import roll_back

    folder = RunFolder(run)
    folder.latest()
    with folder.locked():
        source, version = roll_back(folder, to)
    events.note(f"Version {version} is a copy of version {source}.")
    return version


def prune(
    run: PathLike,
    *,
    keep: int = 2,
    caches: bool = False,
    force: bool = False,
    dry_run: bool = False,
) -> "Pruned":
    """Removes the models of all but the newest `keep` versions, and with `caches` the caches.

    Without `force`, a version also stays if it is served or a rollback needs it.
    """
    from sana.runs.pruning import prune_run

    return prune_run(RunFolder(run), keep, caches, force, dry_run)


def _text(source: PathLike | None) -> str | None:
    return None if source is None else str(source)
