"""CounterfactualAdapter: completes the model, runs the rounds, and exports the result."""

import shutil
from contextlib import closing
from typing import Any, ClassVar

from tfx import types
from tfx.dsl.components.base import base_component, base_executor, executor_spec
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter
from tfx.utils import path_utils

from sana.analysis.audit import entry_records
from sana.components.artifacts import ENTRIES_FILE, write_report, writing
from sana.components.examples import split_files, write_splits
from sana.components.model_artifact import GPU_EXPORT, read_trained, read_word_list
from sana.components.parameters import pack, unpack
from sana.components.tasks import parts_for
from sana.core.code_digest import code_digest
from sana.core.config import Config, ExportSettings
from sana.core.run_folder import TRAINABLE_FILE, RunFolder
from sana.models.model_file import AnyModel, write_model
from sana.models.training import inputs_digest
from sana.serving.export.saved_model import export_model
from sana.training.dashboard import Dashboard
from sana.training.devices import strategy_named
from sana.training.rounds import Adapted

Artifacts = dict[str, list[types.Artifact]]
_REPORTED = ("round", "lambda", "pass_rate", "tested_words", "validation", "epochs")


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
        examples, rounds_uri = input_dict["examples"][0], output_dict["rounds"][0].uri
        trained_uri = path_utils.serving_model_dir(input_dict["model"][0].uri)
        model, history, trained_name = read_trained(trained_uri)
        task, train_files = parts_for(config), split_files(examples, "train")
        train, places = task.read_rows(train_files, model)
        validation, _ = task.read_rows(split_files(examples, "eval"), model)

        logs, checkpoints = f"{rounds_uri}/tensorboard", None
        if run_dir := exec_properties.get("run_dir"):
            run = RunFolder(run_dir)
            run.create()
            name = inputs_digest(task.rounds.__module__, model, train, validation, config)[:8]
            logs, checkpoints = str(run.logs(name)), run.checkpoints / name
            # The new logs begin with the Trainer's epochs.
            shutil.rmtree(run.logs(trained_name), ignore_errors=True)
        with closing(Dashboard(logs, config)) as board:
            rounds = task.rounds(model, train, validation, config, checkpoints)
            adapted = rounds.run(history, board.log_epoch, board.log_round)
            del rounds

        model_uri = output_dict["adapted_model"][0].uri
        _write_models(model_uri, adapted.model, config.export)
        last = train.with_words(annotation=adapted.annotation)
        records = task.adapted_records(train_files, model, last, places)
        write_splits(output_dict["adapted_examples"][0], {"train": records})
        write_report(rounds_uri, _report(adapted, config))
        if not config.has_pairs:
            entries = entry_records(read_word_list(examples.uri), train, adapted.outcomes)
            write_report(rounds_uri, entries, ENTRIES_FILE)


def _write_models(uri: str, model: AnyModel, settings: ExportSettings) -> None:
    with writing(path_utils.serving_model_dir(uri)) as folder:
        export_model(model, folder, settings)
    if settings.cudnn:
        with writing(f"{uri}/{GPU_EXPORT}") as folder:
            export_model(model, folder, settings, cudnn=True)
    with writing(uri) as folder:
        write_model(model, folder / TRAINABLE_FILE)


def _report(adapted: Adapted, config: Config) -> dict[str, Any]:
    return {
        "kept_round": adapted.kept_round,
        "kept_because": adapted.kept_because,
        "rounds": [
            {key: entry[key] for key in _REPORTED if key in entry} for entry in adapted.rounds
        ],
        "config": config.model_dump(),
    }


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
