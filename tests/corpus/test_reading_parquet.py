import base64
import json

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sana import ReadOptions, SanaError
from sana.corpus.reading.reader import Reader

ROWS = [(f"text number {number} é", "ab"[number % 2]) for number in range(30)]
CLASSES = {"names": ["billing", "delivery"], "_type": "ClassLabel"}


def pairs(path, **options):
    return [row[1:3] for row in Reader(path, ReadOptions(**options), keep_unlabelled=True)]


def write_with_duckdb(path, options):
    with duckdb.connect() as database:
        database.execute("CREATE TABLE rows (text VARCHAR, label VARCHAR)")
        database.executemany("INSERT INTO rows VALUES (?, ?)", ROWS)
        database.execute(f"COPY rows TO '{path}' (FORMAT parquet, {options})")
    return path


def test_delta_encoded_pages(tmp_path):
    path = write_with_duckdb(tmp_path / "data", "PARQUET_VERSION v2, COMPRESSION zstd")
    assert "DELTA_LENGTH_BYTE_ARRAY" in pq.read_metadata(path).row_group(0).column(0).encodings
    assert pairs(path) == ROWS


def test_string_views(tmp_path):
    # The base stack's pyarrow lacks the type, so its code, 24, is put where a string's stands.
    string, binary = (
        pa.schema([("text", kind), ("label", kind)]).serialize().to_pybytes()
        for kind in (pa.string(), pa.binary())
    )
    schema = bytes(a if a == b else 24 for a, b in zip(string, binary, strict=True))
    metadata = f"KV_METADATA {{'ARROW:schema': '{base64.b64encode(schema).decode()}'}}"
    assert pairs(write_with_duckdb(tmp_path / "data", metadata)) == ROWS


@pytest.mark.parametrize(
    ("feature", "cells", "expected"),
    [
        (CLASSES, [1, -1, 0], ["delivery", "", "billing"]),
        ({"dtype": "int64", "_type": "Value"}, [1, -1, 1], ["1", "-1", "1"]),
        *(
            (feature, [[1, 0], [-1], []], [("billing", "delivery"), "", ()])
            for feature in ([CLASSES], {"feature": CLASSES, "_type": "Sequence"})
        ),
        (CLASSES, [0, 1, 2], None),
    ],
)
def test_class_names_in_the_metadata(tmp_path, feature, cells, expected):
    features = {"label": feature, "more": {"kind": feature}}
    table = pa.table({"text": list("abc"), "label": cells, "more": [{"kind": c} for c in cells]})
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(metadata), path := tmp_path / "data")
    if expected is None:
        with pytest.raises(SanaError, match="line 3: class 2 is not among the 2"):
            pairs(path)
    else:
        assert [label for _, label in pairs(path)] == expected
        assert pairs(path, label_column="more.kind") == pairs(path)


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize(("size", "rows"), [(5_000_000, 100_000), (10_000, 100_000)])
def test_a_dictionary_counts_at_its_decoded_size(tmp_path, size, rows, is_nested):
    texts = pa.DictionaryArray.from_arrays(np.zeros(rows, "int8"), ["x" * size])
    table = pa.table({"text": pa.ListArray.from_arrays([0, rows], texts) if is_nested else texts})
    options = {"compression": "zstd", "dictionary_pagesize_limit": 1 << 30}
    pq.write_table(table, path := tmp_path / "data", write_statistics=False, **options)
    assert path.stat().st_size < 2000
    with pytest.raises(SanaError, match="unpacks to over"):
        next(iter(Reader(path, labelled=False)))
