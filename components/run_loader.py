"""Takes the trainable model of an earlier run's latest version, for `--from`."""

import shutil

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import Model
from tfx.utils import path_utils

from sana.components.artifacts import location, reading, writing
from sana.core.run_folder import TRAINED_KEYS_FILE, RunFolder


@component
def RunLoader(
    model: OutputArtifact[Model],
    source: Parameter[str],
    content_digest: Parameter[str] = "",
    file: InputArtifact[File] = None,
) -> None:
    with (
        reading(location(source, file)) as path,
        writing(path_utils.serving_model_dir(model.uri)) as folder,
    ):
        trainable = RunFolder(path).trainable_model()
        for kept in (trainable, trainable.with_name(TRAINED_KEYS_FILE)):
            shutil.copyfile(kept, folder / kept.name)
