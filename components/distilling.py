"""`--lexicon distill`: annotations from the attention of an unsupervised model."""

from collections.abc import Iterator

import numpy as np
from tfx import types
from tfx.utils import path_utils

from sana.components.encoded_rows import read_rows
from sana.components.examples import SPLITS
from sana.components.model_artifact import initial_model
from sana.components.parameters import unpack
from sana.core import events
from sana.core.run_folder import RunFolder
from sana.models.training import distil, inputs_digest, train_model
from sana.training.devices import strategy_named


def distilled_annotations(
    inputs: dict[str, types.Artifact], files: dict[str, list[str]], properties: dict
) -> dict[str, Iterator[np.ndarray]]:
    """Trains an unsupervised model, and returns each record's annotation in file order."""
    config = unpack(properties["config"])
    strategy_named(config.runtime.strategy)
    base = inputs.get("base_model")
    base_uri = path_utils.serving_model_dir(base.uri) if base else None
    model = initial_model(config, inputs["transform_graph"].uri, files["train"], base_uri)
    rows, places = zip(*(read_rows(files[split], model) for split in SPLITS), strict=True)
    checkpoints = None
    if run_dir := properties.get("run_dir"):
        name = inputs_digest("sana.models.training", model, rows[0], rows[1], config)
        checkpoints = RunFolder(run_dir).checkpoints / name
    events.note("Training a model without supervision, to distil its attention.")
    model, _ = train_model(model, rows[0], rows[1], config, checkpoints)
    annotations = distil(model, list(rows), config)
    return {
        split: map(rows[index].split(annotations[index]).__getitem__, places[index])
        for index, split in enumerate(SPLITS)
    }
