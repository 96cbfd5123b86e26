"""Chooses between the TFX runner and the direct one."""

from sana.core.config import Config
from sana.core.errors import SanaError, quote, quote_all
from sana.core.extras import has_extra, require_extra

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
