"""Gives a trained classifier the thresholds that the job asks for, and says what they reach."""

import math
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from sana.core import events
from sana.core.config import ExportSettings
from sana.core.errors import count, quote
from sana.corpus.labels import label_key, names_in
from sana.corpus.reading.row import Row
from sana.models.classifier.decision import Decision
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.classification.targets import Target, requested
from sana.training.classification.threshold_search import ThresholdSearch, Z, wilson_low
from sana.training.fitted import Fitted
from sana.training.plan import Plan

Record = dict[str, Any]  # docs/thresholds.md gives its fields.
_COSTLY = 0.1  # A loss of accuracy that deserves a warning.


def with_thresholds(fitted: Fitted, rows: Iterable[Row], settings: ExportSettings) -> Fitted:
    """Chooses on the judged rows' probabilities, each from a model that did not train on it."""
    model, history = fitted.model, fitted.history
    if not (settings.has_thresholds and isinstance(model, TextClassifier)):
        return fitted
    usual = model.calibration.decision(model.outline.classes, model.outline.multi_label).usual()
    truth = _judged_labels(rows, history.plan, usual.classes)
    record = choose_thresholds(history.arrays["probabilities"][0], truth, usual, settings)
    for entry in record["targets"]:
        (events.note if entry["status"] == "met" else events.warn)(entry["message"])
    if record["targets"] and record.get("usual_accuracy", 0) - record.get("accuracy", 0) > _COSTLY:
        events.warn(
            f"The thresholds take validation accuracy from {record['usual_accuracy']:.1%} to "
            f"{record['accuracy']:.1%}. If that is too much, lower the target, or narrow its "
            "margin by judging more rows with data.validation_share."
        )
    model = model.copy()
    model.calibration = replace(model.calibration, job_thresholds=record["chosen"])
    return replace(fitted, model=model, history=replace(history, thresholds=record))


def choose_thresholds(
    probabilities: np.ndarray, truth: np.ndarray, usual: Decision, settings: ExportSettings
) -> Record:
    """Returns the thresholds as `chosen`, and what became of each target. Tables are by row."""
    fixed, targets = requested(settings, usual.classes)
    search = ThresholdSearch(probabilities, truth, replace(usual, job_thresholds=fixed))
    judged = set(compress(usual.classes, truth.any(0)))
    decision, met = search.choose([target for target in targets if target.name in judged])
    given, entries = decision.given(probabilities), []
    for target in targets:
        counts, measure = search.counts(given, target.name), target.measure
        entry: Record = {"class": target.name, "measure": measure, "target": target.least}
        entry |= {"threshold": decision.job_thresholds.get(target.name), "status": "unmeasured"}
        if target.name in judged:
            hits, rows = int(counts.hits), int(counts.tried(measure))
            entry |= {name: float(counts.share(name)) for name in ("recall", "precision")}
            low, high = float(wilson_low(hits, rows)), float(1 - wilson_low(rows - hits, rows))
            entry |= {"rows": rows, "low": low, "high": high}
            if target in met:
                entry["status"] = "met" if low >= target.least else "uncertain"
            else:
                entry["best"] = best = search.best_alone(target)
                entry["status"] = "conflict" if best >= target.least else "unreachable"
        entries.append(entry | {"message": _message(target, entry)})
    record: Record = {"chosen": dict(sorted(decision.job_thresholds.items())), "targets": entries}
    if len(truth):
        for key, answers in (("accuracy", given), ("usual_accuracy", usual.given(probabilities))):
            record[key] = float((answers == truth).all(1).mean())
    return record


def _message(target: Target, entry: Record) -> str:
    name, measure, status = quote(target.name), target.measure, entry["status"]
    claim = f"{measure.capitalize()} of {name} at least {100 * target.least:g}%"
    if status == "unmeasured":
        return (
            f"{claim} could not be aimed for: no judged row has that class. Label some texts of "
            "each class, or give a threshold in export.thresholds."
        )
    other, unit = ("precision", "row") if measure == "recall" else ("recall", "answer")
    reached = (
        f"{entry[measure]:.1%} (95% interval {entry['low']:.1%} to {entry['high']:.1%}) on "
        f"{count(entry['rows'], f'judged {unit}')}, with {other} {entry[other]:.1%}"
    )
    if entry["threshold"] is not None:
        reached += f", at threshold {entry['threshold']:.4g}"
    if status == "met":
        return f"{claim} is met: {reached}."
    if status == "uncertain":
        fewest = math.ceil(Z**2 * target.least / (1 - target.least))
        need = f"Showing it takes {fewest:,} judged {unit}s or more; " * (entry["rows"] < fewest)
        remedy = f"{need}label" if need else "Label"
        return (
            f"{claim} is not shown, since its interval goes lower: {reached}. {remedy} more texts "
            "of that class, or lower the target."
        )
    if status == "conflict":
        return (
            f"{claim} is not met, since it conflicts with the other targets or thresholds. It is "
            f"{reached}. Lower or drop one of them."
        )
    return (
        f"{claim} is out of reach: thresholds that keep enough right answers to judge by give at "
        f"most {entry['best']:.1%}. It is now {reached}. Lower the target, or add labels."
    )


def _judged_labels(rows: Iterable[Row], plan: Plan, classes: list[str]) -> np.ndarray:
    """Returns (judged rows, classes), True where the row has the class."""
    columns = {label_key(name): n for n, name in enumerate(classes)}
    exact = {name: n for n, name in enumerate(classes)}
    labels, table = [row.label for row in rows], np.zeros((len(plan.judged), len(classes)), bool)
    for line, place in zip(table, plan.judged, strict=True):
        for name in names_in(labels[place]):
            line[exact[name] if name in exact else columns[label_key(name)]] = True
    return table
