"""Checks a trained model and publishes it, for the pipeline and the estimator alike."""

import heapq
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, cast

from sana.analysis.evaluation.answers import answers
from sana.core import events
from sana.core.errors import NotPublishedError, count, quote_all
from sana.core.run_folder import REPORT_PAGE, RunFolder
from sana.corpus.dataset import chunks
from sana.corpus.labels import UNLABELLED, Label, names_in
from sana.corpus.reading.reader import Row
from sana.corpus.splits import text_key
from sana.runs.comparison import compare
from sana.runs.version_data import VersionData
from sana.serving.model_info import read_info
from sana.serving.publishing import publish
from sana.serving.runtime.predictor import Predictor, Translator, load_predictor

_COLLAPSE_TEXTS, _COLLAPSE_SAMPLE, _COLLAPSE_CHUNK = 10, 400, 16
_REMEDY = "or give --force to publish it anyway."


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A model that may become a run's next version."""

    export: Path
    gpu_export: Path | None = None
    report: Path  # A folder with the page and any audit.
    record: dict[str, Any]  # Its `validation` comes from `validation_metrics`.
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
        if not _is_testable(candidate.record["validation"]):
            _require_no_collapse(candidate)
        _require_better_than_chance(candidate.record["validation"])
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


def _require_no_collapse(candidate: Candidate) -> None:
    """Where no judged rows can show it, asks the exported model whether it has only one answer."""
    groups: dict[Label, list[tuple[int, str]]] = defaultdict(list)
    for row in candidate.rows:
        heapq.heappush(group := groups[row.label], (text_key(row.text), row.text))
        if len(group) > _COLLAPSE_SAMPLE:
            heapq.heappop(group)
    pool, model = groups.pop(UNLABELLED, []), load_predictor(candidate.export, lazily=True)
    in_turn = [pair for pairs in zip_longest(*groups.values()) for pair in pairs if pair]
    # A few stray answers do not save a pool. Among labelled texts, a rare class may be right.
    checks = [("labelled", in_turn, 0)] * (len(groups) > 1)
    checks += [("unlabelled", pool, len(pool) // 100)] * (len(pool) >= _COLLAPSE_TEXTS)
    for kind, texts, strays in checks:
        found: Counter[Label] = Counter()
        rows = (Row(0, text, cast(Predictor, model).classes[0]) for _, text in texts)
        for chunk in chunks(islice(rows, _COLLAPSE_SAMPLE), _COLLAPSE_CHUNK):
            found.update(answer.predicted for answer in answers(model, chunk))
            ((label, most),) = found.most_common(1)
            if found.total() - most > strays:
                break
        else:
            raise NotPublishedError(
                f"The model was not published: it gives {most / found.total():.0%} of the {kind} "
                f"texts one class, {quote_all(names_in(label)) or 'none'}. List words for the "
                f"other classes, label more texts of each, {_REMEDY}"
            )


def _is_testable(validation: dict[str, Any]) -> bool:
    return bool(validation["rows"] and validation.get("testable", True))


def _require_better_than_chance(validation: dict[str, Any]) -> None:
    if not _is_testable(validation):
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
    result, faults = compare(*published, model, candidate.data), list[str]()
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
    if faults:
        raise NotPublishedError(
            f"The model was not published: it is clearly worse than version {version}. "
            f"{' '.join(faults)} Read the run's {REPORT_PAGE}, {_REMEDY}"
        )
    if not result.rows:
        events.warn(f"No held-out row suits both this model and version {version}; not compared.")
