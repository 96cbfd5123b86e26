"""Takes the trainable model and the recipe of an earlier run's latest version, for `--from`."""

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import Model

from sana.components.artifacts import location, reading, writing
from sana.components.model_artifact import base_uri
from sana.core.run_folder import RunFolder
from sana.steps.starting import keep_earlier


@component
def RunLoader(
    model: OutputArtifact[Model],
    source: Parameter[str],
    content_digest: Parameter[str] = "",
    file: InputArtifact[File] = None,
) -> None:
    with reading(location(source, file)) as path, writing(base_uri(model)) as base:
        keep_earlier(RunFolder(path), base)
