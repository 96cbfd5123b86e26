"""Checks a trained model and publishes it, for the pipeline and the estimator alike."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sana.core import events
from sana.core.errors import NotPublishedError, count, quote_all
from sana.core.run_folder import REPORT_PAGE, RunFolder
from sana.corpus.labels import names_in
from sana.corpus.reading.row import Row
from sana.corpus.renaming import Renaming
from sana.runs.collapse import is_testable
from sana.runs.comparison import compare
from sana.runs.version_data import VersionData
from sana.serving.model_info import read_info
from sana.serving.publishing import publish
from sana.serving.runtime.predictor import Translator, load_predictor

_REMEDY = "or give --force to publish it anyway."
_UNEVEN_RATIO = 4  # Of the commonest class's labels to the rarest's.


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A model that may become a run's next version."""

    export: Path
    gpu_export: Path | None = None
    report: Path  # A folder with the page and any audit.
    record: dict[str, Any]  # With `validation` (its metrics), `labels` (counts) and any `collapse`.
    data: VersionData
    rows: Iterable[Row] = ()  # A classifier's data, without `--validation`. It is read twice.
    files: Mapping[str, Path] = field(default_factory=dict)  # To keep beside the record.


def count_labels(rows: Iterable[Row]) -> dict[str, int]:
    return dict(Counter(name for row in rows for name in names_in(row.label)))


def release(run: RunFolder, candidate: Candidate, force: bool) -> dict[str, Any]:
    """Publishes the candidate if it passes the checks. Returns `version`, `is_new` and `audit`."""
    run.create()
    audit = run.keep_report(candidate.report)  # A refused model's report is the one most needed.
    if not force:
        if collapse := candidate.record.get("collapse"):
            raise NotPublishedError(
                f"The model was not published: {collapse}. List words for the other classes, "
                f"label more texts of each, {_REMEDY}"
            )
        _require_better_than_chance(candidate.record["validation"], candidate.record["labels"])
    if is_new := not _is_published(run, candidate):
        if run.versions() and not force:
            _require_no_worse(run, candidate)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            candidate.data.write(folder, candidate.rows)
            for name, path in {REPORT_PAGE: run.report, **candidate.files}.items():
                shutil.copyfile(path, folder / name)
            folder.chmod(0o755)
            publish(run, candidate.export, candidate.gpu_export, folder, candidate.record)
    return {"version": run.latest(), "is_new": is_new, "audit": audit}


def _require_better_than_chance(validation: dict[str, Any], labels: dict[str, int]) -> None:
    if not is_testable(validation):
        events.warn(
            f"{count(validation['rows'], 'judged row')} cannot tell a good model from a lucky one, "
            "so its accuracy is not checked. Label more rows before you rely on it."
        )
        return
    score, bar = validation.get("balanced_accuracy"), validation["chance_bar"]
    if score is None:
        score = validation["row_chrf"]
        name, figures = "mean chrF", (f"{score:.1f}", f"{bar:.1f}")
        remedy = "check the pairs with `sana check`, add rows or epochs"
    else:
        name, figures = "balanced accuracy", (f"{score:.1%}", f"{bar:.1%}")
        remedy = "check the labels with `sana check`, add rows"
        if labels and max(labels.values()) >= _UNEVEN_RATIO * min(labels.values()):
            remedy += ", let the rare classes count more with --set training.class_weights=balanced"
    if score <= bar + 1e-9:
        raise NotPublishedError(
            f"The model was not published: it is no better than chance. Its {name} on "
            f"{count(validation['rows'], 'validation row')} is {figures[0]}, and must exceed "
            f"{figures[1]}. Read the run's {REPORT_PAGE}, {remedy}, {_REMEDY}"
        )


def _is_published(run: RunFolder, candidate: Candidate) -> bool:
    if not run.versions():
        return False
    if candidate.gpu_export and not (run.serving_gpu / str(run.latest())).exists():
        return False
    return read_info(run.model(run.latest()))["model_id"] == read_info(candidate.export)["model_id"]


def _require_no_worse(run: RunFolder, candidate: Candidate) -> None:
    version, model = run.latest(), load_predictor(candidate.export)
    published = load_predictor(run.model(version)), VersionData.read(run.record_folder(version))
    renaming = Renaming(read_info(candidate.export).get("renamed"))
    result, faults = compare(*published, model, candidate.data, renaming), list[str]()
    if result.rows:
        unit = " chrF" if isinstance(model, Translator) else "%"
        new, old = (f"{100 * scores.mean():.1f}{unit}" for scores in (result.new, result.old))
        figures = (
            f"On {count(result.rows, 'row')} that neither trained on, the new model scores "
            f"{new} and version {version} scores {old}."
        )
        (faults.append if result.clearly_worse else events.note)(figures)
    if result.lost_classes:
        faults.append(f"It no longer finds {quote_all(result.lost_classes)}.")
        if set(result.lost_classes) - set(read_info(candidate.export)["classes"]):
            faults.append("If a class has a new name, give --rename OLD=NEW.")
    if faults:
        raise NotPublishedError(
            f"The model was not published: it is clearly worse than version {version}. "
            f"{' '.join(faults)} Read the run's {REPORT_PAGE}, {_REMEDY}"
        )
    if not result.rows:
        events.warn(f"No held-out row suits both this model and version {version}; not compared.")
