"""Ingestion. CsvExampleGen reads only clean UTF-8, and turns labels such as 007 into numbers."""

import json
from collections.abc import Iterator
from contextlib import nullcontext

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types.experimental.simple_artifacts import File
from tfx.types.standard_artifacts import Examples

from sana.components.artifacts import location, reading
from sana.components.examples import label_features, serialize, write_splits
from sana.components.parameters import unpack
from sana.core.errors import SanaError
from sana.corpus.checks import require_rows, require_validation
from sana.corpus.labels import names_in
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.reader import Reader
from sana.corpus.splits import text_key
from sana.corpus.survey import survey


@component
def Ingest(
    examples: OutputArtifact[Examples],
    source: Parameter[str],
    role: Parameter[str],
    read_options: Parameter[str],
    config: Parameter[str],
    code_digest: Parameter[str],
    content_digest: Parameter[str] = "",
    file: InputArtifact[File] = None,
) -> None:
    """Writes `train` and `eval` splits for the role "train", and one `test` split for "test"."""
    source = location(source, file)
    with nullcontext(source) if source.startswith("tfds:") else reading(source) as path:
        settings, options = unpack(config), ReadOptions(**json.loads(read_options))
        reader = Reader(path, options, split=role, pairs=settings.has_pairs)
        data = survey(reader)
        require_rows(data)
        if content_digest not in ("", data.digest):
            raise SanaError(f"{source} changed while it was being read; run the command again.")
        held = require_validation(data, settings.data) if role == "train" else set()
        classes = data.class_of_spelling

        def records(held_out: bool) -> Iterator[bytes]:
            for row in reader:
                if (text_key(row.text) in held) == held_out:
                    names = sorted({classes.get(name, name) for name in names_in(row.label)})
                    yield serialize(
                        {
                            "id": str(row.line) if row.id is None else row.id,
                            "text": row.text,
                            **label_features(tuple(names) if data.multi_label else names[0]),
                            "rationale": json.dumps(row.rationale or []),
                        }
                    )

        splits = {role: records(False)} | ({"eval": records(True)} if held else {})
        write_splits(examples, splits)
