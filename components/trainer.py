"""The stock Trainer, set up to run our loop."""

import shutil

from tfx import types
from tfx.components import Trainer
from tfx.components.trainer.fn_args_utils import FnArgs
from tfx.proto import trainer_pb2

from sana.components.artifacts import writing
from sana.components.beam_workers import BeamWorkers
from sana.components.model_artifact import read_annotated, reading_base
from sana.components.parameters import TRAINING_SECTIONS, pack, unpack
from sana.core.code_digest import code_digest
from sana.core.config import Config
from sana.models.encoders.transformer.checkpoint import folder_digest
from sana.steps.fitting import write_model_folder
from sana.steps.inheriting import SETTINGS_FILE, with_inherited
from sana.steps.starting import read_start
from sana.training.devices import strategy_named
from sana.training.path import fit
from sana.training.workspace import Workspace


def make_trainer(
    *,
    examples: types.BaseChannel,
    transform_graph: types.BaseChannel,
    config: Config | None = None,
    base_model: types.BaseChannel | None = None,
    run_dir: str | None = None,
) -> Trainer:
    """Returns a Trainer for LexiconAnnotator's `examples`. Its `model` can be served or adapted.

    With `run_dir`, checkpoints and TensorBoard logs go there, where a failed step cannot lose them.
    """
    config = config or Config()
    return Trainer(
        examples=examples,
        transform_graph=transform_graph,
        base_model=base_model,
        # The path chooses the rows to judge on, so no `eval` split is needed.
        eval_args=trainer_pb2.EvalArgs(splits=["train"]),
        run_fn=f"{__name__}.run_fn",
        custom_config={
            "config": pack(config, *TRAINING_SECTIONS),
            "run_dir": run_dir,
            "code_digest": code_digest(__name__),
            "content_digest": folder_digest(config.model.pretrained),
        },
    )


def run_fn(arguments: FnArgs) -> None:
    config = unpack(arguments.custom_config["config"])
    strategy_named(config.runtime.strategy)
    annotated = read_annotated(arguments.train_files[0].rsplit("/", 2)[0])
    workers = BeamWorkers(config.runtime.beam_args, arguments.model_run_dir)
    run_dir = arguments.custom_config["run_dir"]
    workspace = Workspace(run_dir, arguments.model_run_dir, workers=workers)
    model_uri = arguments.serving_model_dir.rpartition("/")[0]
    with reading_base(arguments.base_model) as base, writing(model_uri) as folder:
        config = with_inherited(config, base, TRAINING_SECTIONS)
        fitted = fit(annotated, config, read_start(base), workspace)
        write_model_folder(folder, fitted, config.export)
        if base and (base / SETTINGS_FILE).exists():  # The adapter inherits from it too.
            shutil.copy(base / SETTINGS_FILE, folder)
