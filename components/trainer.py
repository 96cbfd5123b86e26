"""The stock Trainer, set up to run our loop."""

from contextlib import closing

from tfx import types
from tfx.components import Trainer
from tfx.components.trainer.fn_args_utils import FnArgs

from sana.components.examples import files_in
from sana.components.model_artifact import write_trained
from sana.components.parameters import TRAINING_SECTIONS, pack, unpack
from sana.components.tasks import parts_for
from sana.core import events
from sana.core.code_digest import code_digest
from sana.core.config import Config
from sana.core.run_folder import RunFolder
from sana.corpus.splits import MIN_RELIABLE_ROWS
from sana.models.encoders.transformer.checkpoint import folder_digest
from sana.models.training import inputs_digest
from sana.training.dashboard import Dashboard
from sana.training.devices import strategy_named


def make_trainer(
    *,
    examples: types.BaseChannel,
    transform_graph: types.BaseChannel,
    config: Config | None = None,
    base_model: types.BaseChannel | None = None,
    run_dir: str | None = None,
) -> Trainer:
    """`examples` come from LexiconAnnotator. The `model` output is for CounterfactualAdapter.

    With `run_dir`, checkpoints and TensorBoard logs go there, where a failed step cannot lose them.
    """
    config = config or Config()
    return Trainer(
        examples=examples,
        transform_graph=transform_graph,
        base_model=base_model,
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
    train_files, eval_files = (
        [file for pattern in patterns for file in files_in(pattern.removesuffix("/*"))]
        for patterns in (arguments.train_files, arguments.eval_files)
    )
    task, annotated = parts_for(config), train_files[0].rsplit("/", 2)[0]
    graph, base = arguments.transform_graph_path, arguments.base_model
    model = task.initial_model(config, graph, train_files, base, annotated)
    train, validation = (task.read_rows(files, model)[0] for files in (train_files, eval_files))
    if len(validation) < MIN_RELIABLE_ROWS:
        events.warn(
            f"{len(validation)} validation rows are too few to choose an epoch or a round by, so "
            "training runs its full length and keeps the last. Their accuracy is a rough guide."
        )
    name = inputs_digest(task.train.__module__, model, train, validation, config)[:8]
    logs, checkpoints = arguments.model_run_dir, None
    if run_dir := arguments.custom_config["run_dir"]:
        run = RunFolder(run_dir)
        run.create()
        logs, checkpoints = str(run.logs(name)), run.checkpoints / name
    with closing(Dashboard(logs, config)) as dashboard:
        model, history = task.train(
            model, train, validation, config, checkpoints, dashboard.log_epoch
        )
    write_trained(arguments.serving_model_dir, model, history, name)
