"""LexiconAnnotator: gives each word the paper's annotation A."""

import json
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from tfx import types
from tfx.dsl.components.base import base_component, base_executor, executor_spec
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter
from tfx.types.experimental.simple_artifacts import File
from tfx.utils import path_utils

from sana.components.artifacts import location, reading, write_report
from sana.components.encoded_rows import read_rows
from sana.components.examples import SPLITS, read_batches, serialize, split_files, write_splits
from sana.components.model_artifact import initial_model
from sana.components.parameters import TRAINING_SECTIONS, pack, unpack
from sana.core import events
from sana.core.code_digest import code_digest
from sana.core.config import Config
from sana.core.files import file_digest
from sana.core.run_folder import RunFolder
from sana.corpus.annotation import Annotator
from sana.corpus.lexicons import BUILT_IN, LISTLESS, load_entries
from sana.models.devices import strategy_named
from sana.models.training import distil, inputs_digest, train_model

Artifacts = dict[str, list[types.Artifact]]


class Spec(types.ComponentSpec):
    PARAMETERS: ClassVar = {
        "lexicon": ExecutionParameter(str),
        "config": ExecutionParameter(str),
        "run_dir": ExecutionParameter(str, optional=True),
        "code_digest": ExecutionParameter(str),
        "content_digest": ExecutionParameter(str, optional=True),
    }
    INPUTS: ClassVar = {
        "examples": ChannelParameter(standard_artifacts.Examples),
        "transform_graph": ChannelParameter(standard_artifacts.TransformGraph),
        "file": ChannelParameter(File, optional=True),
        "vectors": ChannelParameter(standard_artifacts.Model, optional=True),
    }
    OUTPUTS: ClassVar = {
        "annotated_examples": ChannelParameter(standard_artifacts.Examples),
        "coverage": ChannelParameter(File),
    }


class Executor(base_executor.BaseExecutor):
    def Do(self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict) -> None:
        inputs = {name: artifacts[0] for name, artifacts in input_dict.items() if artifacts}
        files = {split: split_files(inputs["examples"], split) for split in SPLITS}
        lexicon = exec_properties["lexicon"]
        distilled = _distil(inputs, files, exec_properties) if lexicon == "distill" else {}
        entries = None
        if lexicon not in LISTLESS:
            source = location(lexicon, inputs.get("file"))
            with nullcontext(source) if source in BUILT_IN else reading(source) as path:
                entries = load_entries(str(path), events.note)
        annotator = Annotator(lexicon, entries)
        coverage: dict[str, Any] = {}

        def records(split: str) -> Iterator[bytes]:
            for batch in read_batches(files[split], "words", "starts", "ends", "rationale"):
                words = batch["words"]
                if distilled:
                    flat = np.concatenate([next(distilled[split]) for _ in range(words.nrows())])
                else:
                    spans = [json.loads(cell or "[]") for cell in batch["rationale"].numpy()]
                    flat = annotator.annotate(words, batch["starts"], batch["ends"], spans)
                annotator.count(flat, words)
                by_row = np.split(flat, words.row_starts().numpy()[1:])
                for record, annotation in zip(batch["record"].numpy(), by_row, strict=True):
                    yield record + serialize({"annotation": annotation})
            if split == "train":
                coverage.update(annotator.report())

        write_splits(output_dict["annotated_examples"][0], {s: records(s) for s in SPLITS})
        write_report(output_dict["coverage"][0].uri, coverage)


def _distil(
    inputs: dict[str, types.Artifact], files: dict[str, list[str]], properties: dict
) -> dict[str, Iterator[np.ndarray]]:
    """Trains an unsupervised model, and returns each record's annotation in file order."""
    config = unpack(properties["config"])
    strategy_named(config.runtime.strategy)
    vectors = path_utils.serving_model_dir(inputs["vectors"].uri) if "vectors" in inputs else None
    model = initial_model(config, inputs["transform_graph"].uri, files["train"], vectors)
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


class LexiconAnnotator(base_component.BaseComponent):
    """Adds an `annotation` feature, one weight for each word, to transformed examples.

    Args:
        examples: `transformed_examples` from `make_transform`.
        transform_graph: `transform_graph` from the same step.
        lexicon: a word list's path or URI, or vader, sentiwordnet, opinion, distill, rationales
            or none.
        file: an imported word list, which takes the place of the path in `lexicon`.
        config, vectors, run_dir: used by `distill` to train and checkpoint its model.

    Outputs: `annotated_examples`, and `coverage`, which holds report.json.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = executor_spec.ExecutorClassSpec(Executor)

    def __init__(
        self,
        *,
        examples: types.BaseChannel,
        transform_graph: types.BaseChannel,
        lexicon: str,
        file: types.BaseChannel | None = None,
        config: Config | None = None,
        vectors: types.BaseChannel | None = None,
        run_dir: str | None = None,
    ):
        trains = lexicon == "distill"
        is_local = lexicon not in BUILT_IN and Path(lexicon).is_file()
        super().__init__(
            Spec(
                examples=examples,
                transform_graph=transform_graph,
                file=file,
                vectors=vectors if trains else None,
                lexicon=lexicon,
                config=pack(config or Config(), *(TRAINING_SECTIONS if trains else ())),
                run_dir=run_dir if trains else None,
                code_digest=code_digest(__name__),
                content_digest=file_digest(Path(lexicon)) if is_local else None,
                annotated_examples=types.Channel(standard_artifacts.Examples),
                coverage=types.Channel(File),
            )
        )
