"""The stock Evaluator, with a threshold that needs no knowledge of the classes or targets."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import apache_beam as beam
import numpy as np
import tensorflow_model_analysis as tfma
from tfx import types
from tfx.components import Evaluator

from sana.analysis.metrics import chance_bar, classification_metrics
from sana.analysis.text_metrics import chance_figures, text_metrics
from sana.core.code_digest import code_digest
from sana.corpus.labels import label_from_json

_MARGIN = "margin_over_chance"
_LABEL_NAMES = ("accuracy", "balanced_accuracy", "macro_f1", "micro_f1")
_NAMES = ("rows", *_LABEL_NAMES, "bleu", "chrf", "exact_match", "row_chrf", "chance_bar", _MARGIN)


def make_evaluator(examples: types.BaseChannel, model: types.BaseChannel) -> Evaluator:
    above_zero = tfma.GenericValueThreshold(lower_bound={"value": 1e-9})
    metric = tfma.MetricConfig(
        class_name=LabelMetrics.__name__,
        module=__name__,
        config=f'{{"code_digest": "{code_digest(__name__)}"}}',
        threshold=tfma.MetricThreshold(value_threshold=above_zero),
    )
    model_spec = tfma.ModelSpec(
        model_type="tf_generic", signature_name="serving_default", label_key="label"
    )
    config = tfma.EvalConfig(
        model_specs=[model_spec],
        metrics_specs=[tfma.MetricsSpec(metrics=[metric])],
        slicing_specs=[tfma.SlicingSpec()],
    )
    return Evaluator(examples=examples, model=model, eval_config=config)


def read_metrics(evaluation_uri: str) -> dict[str, Any]:
    overall = next(tfma.load_metrics(evaluation_uri))
    values = {entry.key.name: entry.value for entry in overall.metric_keys_and_values}
    metrics = {name: values[name].double_value.value for name in _NAMES[:-1] if name in values}
    return metrics | {"rows": int(metrics["rows"])}


class LabelMetrics(tfma.metrics.Metric):
    """Metrics on string labels or targets. A threshold applies to the one called `name`.

    `code_digest` only carries our code into the step's cache key.
    """

    def __init__(self, code_digest: str = "", name: str = _MARGIN):
        super().__init__(_computations, code_digest=code_digest, name=name)


def _computations(code_digest: str, name: str) -> list[tfma.metrics.MetricComputation]:
    keys = [tfma.metrics.MetricKey(name=name) for name in _NAMES]
    return [tfma.metrics.MetricComputation(keys, preprocessors=None, combiner=_Confusion(keys))]


class _Written(NamedTuple):
    output: str
    target: str


class _Confusion(beam.CombineFn):
    """Counts each pair of a label and an answer, or of an output and its target."""

    def __init__(self, keys: list[tfma.metrics.MetricKey]):
        self._keys = keys

    def create_accumulator(self) -> Counter:
        return Counter()

    def add_input(self, confusion: Counter, row: tfma.metrics.StandardMetricInputs) -> Counter:
        if "output" in row.prediction:
            confusion[_Written(_label(row.prediction["output"]), _label(row.label))] += 1
        elif "labels" in row.prediction:
            cells = row.label, row.prediction["labels"]
            confusion[tuple(label_from_json(json.loads(_label(cell))) for cell in cells)] += 1
        else:
            confusion[_label(row.label), _label(row.prediction["label"])] += 1
        return confusion

    def merge_accumulators(self, confusions: Iterable[Counter]) -> Counter:
        return sum(confusions, Counter())

    def extract_output(self, confusion: Counter) -> dict[tfma.metrics.MetricKey, float]:
        if isinstance(next(iter(confusion)), _Written):
            pairs = list(confusion.elements())
            metrics = text_metrics(pairs) | chance_figures(pairs)
            metrics[_MARGIN] = metrics["row_chrf"] - metrics["chance_bar"]
        else:
            metrics = classification_metrics(confusion) | {"chance_bar": chance_bar(confusion)}
            metrics[_MARGIN] = metrics["balanced_accuracy"] - metrics["chance_bar"]
        return {key: float(metrics[key.name]) for key in self._keys if key.name in metrics}


def _label(value: Any) -> str:
    return np.asarray(value, object).item().decode()
