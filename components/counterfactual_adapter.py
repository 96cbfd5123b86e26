"""CounterfactualAdapter: fits the n-gram path, runs the rounds, and exports the result."""

import shutil
from collections.abc import Iterator
from contextlib import closing
from typing import Any, ClassVar

import numpy as np
from tfx import types
from tfx.dsl.components.base import base_component, base_executor, executor_spec
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter
from tfx.utils import path_utils

from sana.analysis.audit import entry_records
from sana.components.artifacts import ENTRIES_FILE, write_report, writing
from sana.components.encoded_rows import read_rows
from sana.components.examples import read_batches, split_files, with_feature, write_splits
from sana.components.model_artifact import GPU_EXPORT, read_trained, read_word_list
from sana.components.parameters import pack, unpack
from sana.core.code_digest import code_digest
from sana.core.config import Config, ExportSettings
from sana.core.run_folder import TRAINABLE_FILE, RunFolder
from sana.corpus.ignoring import IgnoredWords
from sana.models.adaptation import Adapted, adapt
from sana.models.dashboard import Dashboard
from sana.models.devices import strategy_named
from sana.models.model_file import write_model
from sana.models.text_model import TextModel
from sana.models.training import inputs_digest
from sana.serving.export import export_model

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
        train_files = split_files(examples, "train")
        train, places = read_rows(train_files, model)
        validation, _ = read_rows(split_files(examples, "eval"), model)

        logs, checkpoints = f"{rounds_uri}/tensorboard", None
        if run_dir := exec_properties.get("run_dir"):
            run = RunFolder(run_dir)
            run.create()
            name = inputs_digest("sana.models.adaptation", model, train, validation, config)[:8]
            logs, checkpoints = str(run.logs(name)), run.checkpoints / name
            # The new logs begin with the Trainer's epochs.
            shutil.rmtree(run.logs(trained_name), ignore_errors=True)
        with closing(Dashboard(logs, config)) as board:
            adapted = adapt(
                model,
                history,
                train,
                validation,
                config,
                checkpoints,
                board.log_epoch,
                board.log_round,
            )

        model_uri = output_dict["adapted_model"][0].uri
        _write_models(model_uri, adapted.model, config.export)
        annotations = map(train.split(adapted.annotation).__getitem__, places)
        records = _adapted_records(train_files, annotations, model)
        write_splits(output_dict["adapted_examples"][0], {"train": records})
        write_report(rounds_uri, _report(adapted, config))
        entries = entry_records(read_word_list(examples.uri), train, adapted.outcomes)
        write_report(rounds_uri, entries, ENTRIES_FILE)


def _write_models(uri: str, model: TextModel, settings: ExportSettings) -> None:
    with writing(path_utils.serving_model_dir(uri)) as folder:
        export_model(model, folder, abstain_below=settings.abstain_below)
    if settings.cudnn:
        with writing(f"{uri}/{GPU_EXPORT}") as folder:
            export_model(model, folder, True, settings.abstain_below)
    with writing(uri) as folder:
        write_model(model, folder / TRAINABLE_FILE)


def _adapted_records(
    files: list[str], annotations: Iterator[np.ndarray], model: TextModel
) -> Iterator[bytes]:
    """Training rows lack the ignored words, which get 0."""
    ignored = IgnoredWords(model.word_list.ignored)
    for batch in read_batches(files, "words"):
        words, records = batch["words"], batch["record"].numpy()
        flat = np.zeros(len(words.values), np.float32)
        flat[ignored.kept(words).numpy()] = np.concatenate([next(annotations) for _ in records])
        yield from with_feature(batch, "adapted_annotation", flat)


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
