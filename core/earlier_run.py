"""What `--from` needs of an earlier run."""

from sana.core.config import Config
from sana.core.errors import SanaError

KINDS = {False: "a classifier", True: "an encoder-decoder"}  # By whether it reads pairs.


def require_same_task(had_pairs: bool, config: Config) -> None:
    if had_pairs != config.has_pairs:
        raise SanaError(
            f"The --from run holds {KINDS[had_pairs]}; {'give' if had_pairs else 'drop'} "
            "--task seq2seq, or train without --from."
        )


def require_same_kind(
    encoder: str, has_ngrams: bool, was_multi_label: bool, config: Config, is_multi_label: bool
) -> None:
    if encoder != config.model.encoder or has_ngrams != config.ngrams.enabled:
        raise SanaError(
            f'The --from run has model.encoder = "{encoder}" and ngrams.enabled = '
            f"{str(has_ngrams).lower()}; give the preset and settings that it was trained with."
        )
    if was_multi_label != is_multi_label:
        kinds = {True: "several labels", False: "one label"}
        raise SanaError(
            f"The --from run gives each text {kinds[was_multi_label]}, and the data has "
            f"{kinds[is_multi_label]}; check --multi-label, or train without --from."
        )
