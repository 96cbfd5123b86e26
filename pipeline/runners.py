"""Chooses between the TFX runner and the direct one, and runs a job on it."""

from typing import TYPE_CHECKING, Any

from sana.core.config import Config
from sana.core.errors import SanaError, quote, quote_all
from sana.core.extras import has_extra, require_extra

if TYPE_CHECKING:
    from sana.pipeline.job import Job

RUNNERS = ("tfx", "direct")


def choose_runner(asked: str | None, config: Config) -> str:
    """TFX is the default where it is installed."""
    if asked not in (None, *RUNNERS):
        raise SanaError(f"--runner is {quote(asked)}; use one of {quote_all(RUNNERS)}.")
    if asked == "tfx":
        require_extra("pipeline", "--runner tfx")
    if config.runtime.beam_args:
        require_extra("pipeline", "runtime.beam_args")
        if asked == "direct":
            raise SanaError("The direct runner has no Beam; drop --runner or runtime.beam_args.")
    return asked or ("tfx" if has_extra("pipeline") else "direct")


def run_job(job: "Job") -> dict[str, Any]:
    """Runs a prepared job in this process, and returns the fields of a TrainResult."""
    from sana.training.devices import has_gpu, strategy_named

    if job.runner == "tfx":
        from sana.pipeline.local import run_local as run
    else:
        from sana.pipeline.direct import run_direct as run

    strategy_named(job.config.runtime.strategy)
    if job.config.export.cudnn and not has_gpu():
        raise SanaError("export.cudnn is set, but no GPU is visible; unset it, or train on a GPU.")
    return run(job) | {"runner": job.runner}
