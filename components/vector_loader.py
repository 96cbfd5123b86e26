"""Cuts a file of pretrained vectors down to what the model needs, once."""

import numpy as np
from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import Model, TransformGraph
from tfx.utils import path_utils

from sana.components.artifacts import location, reading, writing
from sana.components.model_artifact import VECTORS_FILE
from sana.components.transform import read_vocabulary
from sana.corpus.vectors import load_vectors
from sana.training.checkpoints import State, write_state


@component
def VectorLoader(
    transform_graph: InputArtifact[TransformGraph],
    vectors: OutputArtifact[Model],
    source: Parameter[str],
    extra_words: Parameter[int],
    code_digest: Parameter[str],
    content_digest: Parameter[str] = "",
    file: InputArtifact[File] = None,
) -> None:
    """The output is a Model, because that is what the stock Trainer takes as a starting point."""
    with reading(location(source, file)) as path:
        found = load_vectors(path, read_vocabulary(transform_graph.uri), extra_words)
    with (
        writing(path_utils.serving_model_dir(vectors.uri)) as folder,
        (folder / VECTORS_FILE).open("wb") as stream,
    ):
        write_state(stream, State(list(found), {"table": [np.stack(list(found.values()))]}))
