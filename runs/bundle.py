"""A classifier trained in memory, with what it takes to report on it and to publish it."""

import html
import json
import tempfile
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from sana.analysis.evaluation.answers import judged_answers
from sana.analysis.evaluation.validation import validation_metrics
from sana.analysis.reports.training_report import audit_texts, training_report
from sana.analysis.reports.verdict import VERDICT_FILE, Summary, verdict_text
from sana.core.config import Config
from sana.core.errors import SanaError
from sana.core.files import write_files
from sana.core.run_folder import REPORT_PAGE, TRAINABLE_FILE, RunFolder
from sana.corpus.dataset import Dataset
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.reader import Row
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.model_file import read_model, write_model
from sana.runs.release import Candidate, count_labels, release
from sana.runs.version_data import VersionData, keys_by_label
from sana.serving.export.saved_model import export_model
from sana.serving.runtime.live_predictor import LivePredictor
from sana.training.controls import has_cheap_controls, with_controls
from sana.training.fitted import Fitted, History
from sana.training.path import Annotated


@dataclass(frozen=True)
class Report:
    """The training report. It shows itself in a notebook."""

    html: str = field(repr=False)
    validation: dict[str, Any]  # The metrics of the judged rows.
    thresholds: dict[str, Any] | None = None  # See docs/thresholds.md.
    verdict: Summary | None = None  # A run of format 1 has none.

    def __str__(self) -> str:
        return verdict_text(self.verdict) if self.verdict else repr(self)

    def _repr_html_(self) -> str:
        # In a frame of its own, the page's styles leave the notebook's alone.
        page = html.escape(self.html)
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:48rem;border:0"></iframe>'


@dataclass(frozen=True)
class _ReportInputs:
    texts: list[str]
    history: History
    word_list: WordList
    rows: list[Row]  # To train the controls on, if they are cheap.


@dataclass
class Bundle:
    model: TextClassifier
    record: dict[str, Any]
    data: VersionData
    # The report's files by name, or what they are made from: explaining and controls take seconds.
    _report: dict[str, bytes] | _ReportInputs
    _predictor: LivePredictor | None = None

    @classmethod
    def of(cls, fitted: Fitted, annotated: Annotated, config: Config) -> "Bundle":
        model, history = cast(TextClassifier, fitted.model), fitted.history
        predictor = LivePredictor(model, config.export.abstain_below)
        judged = judged_answers(predictor, annotated.rows, history)
        record = history.report() | {
            "config": history.applied_to(config).model_dump(),
            "validation": validation_metrics(Counter((a.true, a.predicted) for a in judged), False),
            "labels": count_labels(annotated.data),
        }
        texts = audit_texts(annotated.data.texts(), predictor.is_costly)
        rows = list(annotated.data) if has_cheap_controls(annotated, fitted, config) else []
        history = history if rows else replace(history, arrays={})
        inputs = _ReportInputs(texts, history, annotated.word_list, rows)
        data = VersionData(
            judged, set(history.trained_keys.tolist()), keys_by_label(annotated.data)
        )
        return cls(model, record, data, inputs, predictor)

    @classmethod
    def read(cls, run: RunFolder) -> "Bundle":
        """Opens a run's latest version."""
        model, folder = read_model(run.trainable_model()), run.record_folder(run.latest())
        if not isinstance(model, TextClassifier):
            raise SanaError(f"{run.path} holds an encoder-decoder; open it with sana.load.")
        record = run.record(run.latest())
        record.pop("restored_from", None)
        page = {REPORT_PAGE: (folder / REPORT_PAGE).read_bytes()}
        return cls(model, record, VersionData.read(folder), page)

    @property
    def config(self) -> Config:
        return Config.model_validate(self.record["config"])

    @property
    def predictor(self) -> LivePredictor:
        if not self._predictor:
            self._predictor = LivePredictor(self.model, self.config.export.abstain_below)
        return self._predictor

    def report(self) -> Report:
        page = self._report_files()[REPORT_PAGE].decode()
        record = self.record
        return Report(page, record["validation"], record.get("thresholds"), record.get("verdict"))

    def publish(self, run: RunFolder, force: bool, more_record: dict[str, Any]) -> int:
        """Runs the publishing checks, and returns the version that holds this model."""
        run.check_usable()
        with tempfile.TemporaryDirectory() as scratch, run.locked():
            folder = Path(scratch)
            export_model(self.model, folder / "export", self.config.export)
            write_model(self.model, folder / TRAINABLE_FILE)
            write_files(folder, self._report_files())
            candidate = Candidate(
                export=folder / "export",
                report=folder,
                record=self.record | more_record,
                data=self.data,
                files={TRAINABLE_FILE: folder / TRAINABLE_FILE},
            )
            return release(run, candidate, force)["version"]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_predictor": None}

    def _report_files(self) -> dict[str, bytes]:
        if isinstance(inputs := self._report, _ReportInputs):
            fitted = Fitted(self.model, inputs.history)
            if inputs.rows:
                annotated = Annotated(Dataset.of(inputs.rows), None, inputs.word_list)
                fitted = with_controls(annotated, fitted, self.config)
            inputs = self._report = training_report(
                self.predictor,
                train_texts=inputs.texts,
                validation=self.data.judged,
                test_metrics=None,
                history=fitted.history,
                config=self.record["config"],
                word_list=inputs.word_list,
            )
            self.record["verdict"] = json.loads(inputs[VERDICT_FILE])
        return inputs
