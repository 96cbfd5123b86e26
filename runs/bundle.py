"""A classifier trained in memory, with what it takes to report on it and to publish it."""

import copy
import html
import json
import tempfile
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from sana.analysis.evaluation.answers import Answer, judged_answers
from sana.analysis.evaluation.validation import validation_metrics
from sana.analysis.reports.training_report import audit_texts, training_report
from sana.analysis.reports.verdict import VERDICT_FILE, Summary, verdict_text
from sana.core.config import Config
from sana.core.errors import SanaError
from sana.core.files import write_files
from sana.core.migrations import upgrade_bundle
from sana.core.run_folder import REPORT_PAGE, TRAINABLE_FILE, RunFolder, trainable_files
from sana.corpus.dataset import Dataset
from sana.corpus.labels import UNLABELLED
from sana.corpus.lexicons.list_file import ListSource
from sana.corpus.lexicons.sources import BUILT_IN
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.row import Row
from sana.corpus.splits import text_key
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.model_file import read_model, write_model
from sana.runs.collapse import find_collapse, for_sample
from sana.runs.recipe import RECIPE_FILE, Recipe
from sana.runs.release import Candidate, count_labels, release
from sana.runs.version_data import (
    VersionData,
    keys_by_label,
    labelled_rows,
    stored_sample,
    unlabelled_sample,
)
from sana.serving.export.saved_model import export_model
from sana.serving.runtime.live_predictor import LivePredictor
from sana.training.controls import has_cheap_controls, with_controls
from sana.training.fitted import Fitted, History
from sana.training.path import Annotated

_PAGE_WITHOUT_TEXTS = b"""<!doctype html><html lang="en"><meta charset="utf-8"><title>SANA</title>
<p>This model came from a pickle, which leaves out the report because it quotes the training texts.
To keep the report, call <code>save</code> on the estimator that was fitted.</p></html>"""


@dataclass(frozen=True)
class Report:
    """The training report. It shows itself in a notebook."""

    html: str = field(repr=False)
    validation: dict[str, Any]  # The metrics of the judged rows.
    thresholds: dict[str, Any] | None = None  # See docs/thresholds.md.
    verdict: Summary | None = None  # A pickle has none, and nor has a run of format 1.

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
    recipe: Recipe | None
    rows: list[Row]  # What a run keeps: those with labels, and a sample of the rest.
    _predictor: LivePredictor | None = None
    # What a pickle keeps of the judged rows: by each text's hash, its answer without the text.
    _hashed_answers: dict[int, Answer] = field(default_factory=dict)

    @classmethod
    def of(cls, fitted: Fitted, annotated: Annotated, config: Config, source: object) -> "Bundle":
        """`source` is what `annotate` took the word list from."""
        model, history = cast(TextClassifier, fitted.model), fitted.history
        predictor = LivePredictor(model, config.export.abstain_below)
        judged = judged_answers(predictor, annotated.rows, history)
        record = history.report() | {
            "config": history.applied_to(config).model_dump(),
            "validation": validation_metrics(Counter((a.true, a.predicted) for a in judged), False),
            "labels": count_labels(annotated.data),
        }
        record["validation"] = for_sample(record["validation"], history.plan)
        record["collapse"] = find_collapse(predictor, annotated.data, judged, record["validation"])
        texts = audit_texts(annotated.data.texts(), predictor.is_costly)
        rows = list(annotated.data) if has_cheap_controls(annotated, fitted, config) else []
        history = history if rows else replace(history, arrays={})
        inputs = _ReportInputs(texts, history, annotated.word_list, rows)
        data = VersionData(
            judged, set(history.trained_keys.tolist()), keys_by_label(annotated.data)
        )
        name = Path(str(source)).name if isinstance(source, str | ListSource) else "the word list"
        recipe = Recipe(source=name, word_list=annotated.word_list)
        labelled = [r._replace(marks=None) for r in annotated.data if r.label != UNLABELLED]
        kept = labelled + unlabelled_sample(annotated.data)
        return cls(model, record, data, inputs, recipe, kept, predictor)

    @classmethod
    def read(cls, run: RunFolder, version: int) -> "Bundle":
        model, folder = read_model(run.trainable_model(version)), run.record_folder(version)
        if not isinstance(model, TextClassifier):
            raise SanaError(f"{run.path} holds an encoder-decoder; open it with sana.load.")
        record = run.record(version)
        record.pop("restored_from", None)
        page = {REPORT_PAGE: (folder / REPORT_PAGE).read_bytes()}
        rows = labelled_rows(run, version) + stored_sample(run, version)
        return cls(model, record, VersionData.read(folder), page, Recipe.read(folder), rows)

    @property
    def lexicon(self) -> str | WordList | None:
        """The estimator's parameter that gives this model's list again."""
        recipe = self.recipe or Recipe()
        if recipe.source in BUILT_IN and recipe.source not in ("none", "rationales"):
            return recipe.source
        return recipe.word_list if recipe.word_list.weights or recipe.word_list.ignored else None

    @property
    def config(self) -> Config:
        return Config.model_validate(self.record["config"])

    @property
    def predictor(self) -> LivePredictor:
        if not self._predictor:
            self._predictor = LivePredictor(self.model, self.config.export.abstain_below)
        return self._predictor

    def known_of(self, texts: list[str]) -> VersionData:
        """Returns `data`, with the answers to any of `texts` that a pickle kept by hash."""
        if not self._hashed_answers:
            return self.data
        found = ((text, self._hashed_answers.get(text_key(text))) for text in texts)
        return replace(self.data, judged=[a._replace(text=text) for text, a in found if a])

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
            files = trainable_files(folder)
            if self.recipe:
                files[RECIPE_FILE] = self.recipe.write(folder)
            candidate = Candidate(
                export=folder / "export",
                report=folder,
                record=self.record | more_record,
                data=self.data,
                rows=self.rows,
                files=files,
            )
            return release(run, candidate, force)["version"]

    def __getstate__(self) -> dict[str, Any]:
        """People share a pickle as a model, so it holds no text, nor anything that quotes one."""
        hashed = {text_key(answer.text): answer._replace(text="") for answer in self.data.judged}
        return {
            "model": self.model,
            "record": self.record | {"verdict": None},
            "data": replace(self.data, judged=[]),
            "_report": {REPORT_PAGE: _PAGE_WITHOUT_TEXTS},
            "recipe": self.recipe and replace(self.recipe, options={}),
            "rows": [],
            "_hashed_answers": self._hashed_answers | hashed,
        }

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(upgrade_bundle(fields))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Bundle":
        """A copy stays in this process, so it is whole."""
        fields: dict[str, Any] = vars(self) | {"_predictor": None}
        return Bundle(**copy.deepcopy(fields, memo))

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
