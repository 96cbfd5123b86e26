"""CounterfactualAdapter: runs the rounds of adaptation, and exports the model that it keeps."""

import shutil
from itertools import compress
from typing import ClassVar

from tfx import types
from tfx.dsl.components.base import base_component, base_executor, executor_spec
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from sana.components.artifacts import ENTRIES_FILE, Artifacts, reading, write_report, writing
from sana.components.beam_workers import BeamWorkers
from sana.components.examples import read_records, serialize, write_splits
from sana.components.model_artifact import read_annotated
from sana.components.parameters import pack, unpack
from sana.core.code_digest import code_digest
from sana.core.config import Config, ExportSettings
from sana.steps.fitting import adapt_model, rounds_report, write_model_folder
from sana.steps.inheriting import with_inherited
from sana.training.devices import strategy_named
from sana.training.fitted import Fitted
from sana.training.workspace import Workspace


class Spec(types.ComponentSpec):
    PARAMETERS: ClassVar = {
        "config": ExecutionParameter(str),
        "run_dir": ExecutionParameter(str, optional=True),
        "code_digest": ExecutionParameter(str),
    }
    INPUTS: ClassVar = {
        "examples": ChannelParameter(standard_artifacts.Examples),
        "model": ChannelParameter(standard_artifacts.Model),
    }
    OUTPUTS: ClassVar = {
        "adapted_model": ChannelParameter(standard_artifacts.Model),
        "adapted_examples": ChannelParameter(standard_artifacts.Examples),
        "rounds": ChannelParameter(standard_artifacts.ModelRun),
    }


class Executor(base_executor.BaseExecutor):
    def Do(self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict) -> None:
        config = unpack(exec_properties["config"])
        strategy_named(config.runtime.strategy)
        examples_uri, rounds_uri = input_dict["examples"][0].uri, output_dict["rounds"][0].uri
        annotated, model_uri = read_annotated(examples_uri), output_dict["adapted_model"][0].uri
        run_dir = exec_properties.get("run_dir")
        workers = BeamWorkers(config.runtime.beam_args, rounds_uri)
        workspace = Workspace(run_dir, f"{rounds_uri}/tensorboard", workers=workers)
        with reading(input_dict["model"][0].uri) as trained, writing(model_uri) as folder:
            before, config = Fitted.read(trained), with_inherited(config, trained)
            exported = before.model.digest()
            adapted = adapt_model(annotated, before, config, workspace)
            history = adapted.history
            if adapted.model.digest() == exported and config.export == ExportSettings():
                shutil.copytree(trained, folder, dirs_exist_ok=True)  # Spares a second export.
                history.write(folder)
            else:
                write_model_folder(folder, adapted, config.export)

        first = ((row.marks or {})["annotation"] for row in annotated.data)
        last = adapted.annotations or compress(first, history.plan.trained)
        records = zip(
            compress(read_records(examples_uri, "train"), history.plan.trained), last, strict=True
        )
        marked = (record + serialize({"adapted_annotation": values}) for record, values in records)
        write_splits(output_dict["adapted_examples"][0], {"train": marked})
        write_report(rounds_uri, rounds_report(history, config))
        write_report(
            rounds_uri, {entry: r[:3] for entry, r in history.entries.items()}, ENTRIES_FILE
        )


class CounterfactualAdapter(base_component.BaseComponent):
    """Tests each annotated word, decays those that fail and fine-tunes, round after round.

    Args:
        examples: `annotated_examples` from LexiconAnnotator.
        model: `model` from `make_trainer`.
        run_dir: a folder for checkpoints and TensorBoard logs.

    Outputs: `adapted_model`, a SavedModel for Evaluator and Pusher; `adapted_examples`, the
    training rows with `adapted_annotation`; and `rounds`, which holds report.json, and
    entries.json with the texts that held, tested and passed each entry of the list.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = executor_spec.ExecutorClassSpec(Executor)

    def __init__(
        self,
        *,
        examples: types.BaseChannel,
        model: types.BaseChannel,
        config: Config | None = None,
        run_dir: str | None = None,
    ):
        super().__init__(
            Spec(
                examples=examples,
                model=model,
                config=pack(config or Config(), *Config.model_fields),
                run_dir=run_dir,
                code_digest=code_digest(__name__),
                adapted_model=types.Channel(standard_artifacts.Model),
                adapted_examples=types.Channel(standard_artifacts.Examples),
                rounds=types.Channel(standard_artifacts.ModelRun),
            )
        )
