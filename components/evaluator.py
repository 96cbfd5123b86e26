"""The stock Evaluator, on Judge's answers. It needs no knowledge of the classes or targets."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

import apache_beam as beam
import numpy as np
import tensorflow_model_analysis as tfma
from tfx import types
from tfx.components import Evaluator

from sana.core.code_digest import code_digest
from sana.corpus.labels import Label, label_from_json
from sana.steps.judging import METRIC_NAMES, recorded_metrics


def make_evaluator(answers: types.BaseChannel, pairs: bool) -> Evaluator:
    metric = tfma.MetricConfig(
        class_name=LabelMetrics.__name__,
        module=__name__,
        config=json.dumps({"pairs": pairs, "code_digest": code_digest(__name__)}),
    )
    config = tfma.EvalConfig(
        model_specs=[tfma.ModelSpec(label_key="label", prediction_key="answer")],
        metrics_specs=[tfma.MetricsSpec(metrics=[metric])],
        slicing_specs=[tfma.SlicingSpec()],
    )
    return Evaluator(examples=answers, eval_config=config)


def read_metrics(evaluation_uri: str) -> dict[str, Any]:
    overall = next(tfma.load_metrics(evaluation_uri))
    values = {entry.key.name: entry.value for entry in overall.metric_keys_and_values}
    metrics = {name: values[name].double_value.value for name in METRIC_NAMES if name in values}
    return metrics | {"rows": int(metrics["rows"])}


class LabelMetrics(tfma.metrics.Metric):
    """Metrics on labels or targets. `code_digest` only carries our code into the cache key."""

    def __init__(self, pairs: bool, code_digest: str = ""):
        super().__init__(_computations, pairs=pairs, code_digest=code_digest)


def _computations(pairs: bool, code_digest: str) -> list[tfma.metrics.MetricComputation]:
    keys = [tfma.metrics.MetricKey(name=name) for name in METRIC_NAMES]
    return [tfma.metrics.MetricComputation(keys, None, _Confusion(keys, pairs))]


class _Confusion(beam.CombineFn):
    """Counts each pair of a label and an answer, or of a target and an output."""

    def __init__(self, keys: list[tfma.metrics.MetricKey], pairs: bool):
        self._keys, self._pairs = keys, pairs

    def create_accumulator(self) -> Counter:
        return Counter()

    def add_input(self, confusion: Counter, row: tfma.metrics.StandardMetricInputs) -> Counter:
        confusion[_label(row.label), _label(row.prediction)] += 1
        return confusion

    def merge_accumulators(self, confusions: Iterable[Counter]) -> Counter:
        return sum(confusions, Counter())

    def extract_output(self, confusion: Counter) -> dict[tfma.metrics.MetricKey, float]:
        metrics = recorded_metrics(confusion, self._pairs)
        return {key: float(metrics[key.name]) for key in self._keys if key.name in metrics}


def _label(cell: np.ndarray) -> Label:
    return label_from_json(json.loads(np.asarray(cell, object).item()))
