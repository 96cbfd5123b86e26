"""Takes the trainable model and the recipe of an earlier run's latest version, for `--from`."""

import json

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import Model

from sana.components.artifacts import location, reading, writing
from sana.components.model_artifact import base_uri
from sana.components.parameters import unpack
from sana.core.run_folder import Records, RunFolder
from sana.corpus.reading.options import ReadOptions
from sana.steps.inheriting import keep_settings
from sana.steps.starting import keep_earlier


@component
def RunLoader(
    model: OutputArtifact[Model],
    source: Parameter[str],
    config: Parameter[str] = "",
    read_options: Parameter[str] = "{}",
    content_digest: Parameter[str] = "",
    file: InputArtifact[File] = None,
) -> None:
    """`config` is given on a cluster, where it may still lack the run's settings.

    `file` is the run's records alone, since an import would bring its models and caches too.
    """
    with reading(location(source, file)) as path, writing(base_uri(model)) as base:
        run = Records(path) if file else RunFolder(path)
        keep_earlier(run, base)
        if config:
            read = ReadOptions(**json.loads(read_options))
            keep_settings(run, unpack(config), read, base)
