"""What `--from` needs of an earlier run."""

from pathlib import Path

from sana.core.config import Config, flatten
from sana.core.errors import SanaError
from sana.core.run_folder import RunFolder

KINDS = {False: "a classifier", True: "an encoder-decoder"}  # By whether it reads pairs.


def inherited_settings(
    folder: str | Path | RunFolder, version: int | None = None
) -> dict[str, object]:
    """Returns a version's settings, or the latest's, but for those that describe its machine."""
    run = folder if isinstance(folder, RunFolder) else RunFolder(folder)
    settings = flatten(run.record(version or run.latest())["config"])
    left_out = ("format_version", "runtime.", "export.cudnn")
    return {key: value for key, value in settings.items() if not key.startswith(left_out)}


def require_same_task(had_pairs: bool, config: Config) -> None:
    if had_pairs != config.has_pairs:
        raise SanaError(
            f"The --from run holds {KINDS[had_pairs]}; drop --task, or train without --from."
        )


def require_same_kind(
    encoder: str, has_ngrams: bool, was_multi_label: bool, config: Config, is_multi_label: bool
) -> None:
    if encoder != config.model.encoder or has_ngrams != config.ngrams.enabled:
        raise SanaError(
            f'The --from run has model.encoder = "{encoder}" and ngrams.enabled = '
            f"{str(has_ngrams).lower()}; keep those settings, or train without --from."
        )
    if was_multi_label != is_multi_label:
        kinds = {True: "several labels", False: "one label"}
        raise SanaError(
            f"The --from run gives each text {kinds[was_multi_label]}, and the data has "
            f"{kinds[is_multi_label]}; check --multi-label, or train without --from."
        )
