"""Carries a `--from` run's settings to the tasks of a cluster, where only they can open the run."""

import json
from collections.abc import Container
from pathlib import Path
from typing import cast

from sana.core.config import Config, nest
from sana.core.earlier_run import inherited_settings
from sana.core.errors import SanaError, quote
from sana.core.files import write_json
from sana.core.run_folder import RunFolder
from sana.core.wording import shell_word
from sana.corpus.class_settings import overlaid, renamed_config
from sana.corpus.reading.options import ReadOptions
from sana.corpus.renaming import chained
from sana.runs.recipe import stored_reading

SETTINGS_FILE = "inherited_settings.json"
# These decide which words Transform writes, and it does not wait for the earlier run.
_SPLITTING = ("words.max_words", "words.splitter", "ngrams.enabled", "model.attended_words")


def keep_settings(run: RunFolder, config: Config, read: ReadOptions, base: Path) -> None:
    """Writes the run's settings into `base`. Raises if the rows are read or split without them."""
    settings = inherited_settings(run)
    del settings["task"]
    write_json(base / SETTINGS_FILE, settings)
    if (column := stored_reading(run, run.latest()).text_column) and not read.text_column:
        raise SanaError(
            f"The --from run was trained with --text-column {quote(column)}; compile again with "
            "--text-column, naming the columns of the new data."
        )
    _require_renames(cast(dict, settings.get("data.renamed", {})), config)
    merged = with_inherited(config, base)
    if (merged.read_words, merged.splitter) != (config.read_words, config.splitter):
        flags = " ".join(f"--set {key}={json.dumps(merged.flat()[key])}" for key in _SPLITTING)
        raise SanaError(f"The --from run splits its texts otherwise; compile again with {flags}.")


def _require_renames(inherited: dict[str, str], config: Config) -> None:
    """Ingest renames the labels, and does not wait for the earlier run either."""
    if config.given().get("data.renamed") == {}:
        return
    if (whole := chained(inherited, config.data.renamed)) != config.data.renamed:
        flags = " ".join(f"--rename {shell_word(f'{old}={new}')}" for old, new in whole.items())
        raise SanaError(f"The --from run has renamed classes; compile again with {flags}.")


def with_inherited(
    config: Config, folder: Path | None, sections: Container[str] = Config.model_fields
) -> Config:
    """Fills in what `config` leaves unsaid in these `sections`, if `folder` holds settings."""
    if not (folder and (folder / SETTINGS_FILE).exists()):
        return config
    stored = json.loads((folder / SETTINGS_FILE).read_bytes())
    wanted = {key: value for key, value in stored.items() if key.partition(".")[0] in sections}
    given = config.given()
    if described := config.data.descriptions:
        given["data.descriptions"] = overlaid(wanted.get("data.descriptions", {}), described)
    return renamed_config(Config.model_validate(nest(wanted | given)), config)
