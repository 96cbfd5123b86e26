"""A training's checkpoints, TensorBoard logs and workers. By default it writes nothing."""

import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sana.core.code_digest import code_digest
from sana.core.config import Config
from sana.core.files import digest
from sana.core.run_folder import RunFolder
from sana.models.text_model import TextModel
from sana.training.checkpoints import Checkpoints
from sana.training.dashboard import Dashboard
from sana.training.plan import Plan
from sana.training.rows import Rows
from sana.training.workers import Workers


@dataclass(frozen=True)
class Workspace:
    run_dir: str | None = None
    log_dir: str | None = None  # For the logs, where there is no run.
    logs: bool = True
    workers: Workers = Workers()

    @property
    def states(self) -> Path | None:
        """A frozen encoder's states go here, for every training of the run to use."""
        return RunFolder(self.run_dir).states if self.run_dir else None

    def name(self, module: str, config: Config, model: TextModel, rows: Rows, plan: Plan) -> str:
        """Names a piece of training by everything that decides its result."""
        if not self.run_dir:
            return ""
        settings = config.model_dump(exclude={"export": True, "runtime": {"beam_args"}})
        parts = model.digest(), rows.digest(), plan.folds[plan.order]
        return digest(code_digest(module), settings, *parts)[:8]

    @contextmanager
    def opened(
        self, name: str, config: Config, replacing: str = ""
    ) -> Iterator[tuple[Checkpoints, Dashboard]]:
        """Opens a training's files. Its logs take the place of those of the one it goes on from."""
        checkpoints, logs = Checkpoints(), self.log_dir
        if self.run_dir:
            run = RunFolder(self.run_dir)
            run.create()
            checkpoints, logs = Checkpoints(run.checkpoints / name), str(run.logs(name))
            if replacing:
                shutil.rmtree(run.logs(replacing), ignore_errors=True)
        with closing(Dashboard(logs if self.logs else None, config)) as board:
            yield checkpoints, board
