"""Cuts a file of pretrained vectors down to what the model needs, once."""

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import Examples, Model

from sana.components.artifacts import location, reading, writing
from sana.components.examples import read_split
from sana.components.model_artifact import base_uri
from sana.components.parameters import unpack
from sana.steps.starting import keep_vectors


@component
def VectorLoader(
    examples: InputArtifact[Examples],
    vectors: OutputArtifact[Model],
    source: Parameter[str],
    config: Parameter[str],
    code_digest: Parameter[str],
    content_digest: Parameter[str] = "",
    file: InputArtifact[File] = None,
) -> None:
    """The output is a Model, because that is what the stock Trainer takes as a starting point."""
    with reading(location(source, file)) as path, writing(base_uri(vectors)) as base:
        keep_vectors(path, read_split(examples.uri, "train"), unpack(config), base)
