"""Cuts a file of pretrained vectors down to what the model needs, once."""

import numpy as np
from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import Examples, Model
from tfx.utils import path_utils

from sana.components.artifacts import location, reading, writing
from sana.components.examples import read_split
from sana.components.model_artifact import VECTORS_FILE
from sana.components.parameters import unpack
from sana.core.state import State, write_state
from sana.corpus.vectors import load_vectors
from sana.corpus.vocabulary import count_vocabulary


@component
def VectorLoader(
    examples: InputArtifact[Examples],
    vectors: OutputArtifact[Model],
    source: Parameter[str],
    config: Parameter[str],
    extra_words: Parameter[int],
    code_digest: Parameter[str],
    content_digest: Parameter[str] = "",
    file: InputArtifact[File] = None,
) -> None:
    """The output is a Model, because that is what the stock Trainer takes as a starting point."""
    words = count_vocabulary(read_split(examples.uri, "train"), unpack(config))
    with reading(location(source, file)) as path:
        found = load_vectors(path, words, extra_words)
    with writing(path_utils.serving_model_dir(vectors.uri)) as folder:
        write_state(
            folder / VECTORS_FILE, State(list(found), {"table": [np.stack([*found.values()])]})
        )
