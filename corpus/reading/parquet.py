"""Parquet files. DuckDB reads them, since TFX pins a pyarrow too old for today's writers."""

import glob
import json
from pathlib import Path
from typing import Any

import duckdb

from sana.core.errors import SanaError, quote
from sana.corpus.reading.limits import CELL_BYTES, check_columns, check_expansion
from sana.corpus.reading.table import WITHHELD, Record, Records

_SETTINGS: dict[str, Any] = {
    "threads": 1,
    "memory_limit": "1GB",
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
}


def parquet_records(path: Path) -> Records:
    literal = "'" + glob.escape(str(path.resolve())).replace("'", "''") + "'"
    try:
        with duckdb.connect(config=_SETTINGS) as database:
            database.execute("SET enable_progress_bar = false")
            table = database.sql(f"FROM read_parquet({literal}, hive_partitioning = false)")
            _check_size(database, table, literal, path)
            features = _features(database, literal)
            columns, number = table.columns, 0
            while rows := table.fetchmany(256):
                for row in rows:
                    number += 1
                    values = dict(zip(columns, row, strict=True))
                    values.pop("__index_level_0__", None)  # pandas' index.
                    yield Record(number, _named(values, features, f"{path} line {number}"))
    except duckdb.OutOfMemoryException:
        raise SanaError(
            f"{path} unpacks to over 1 GB in one batch of rows; if that is right, give the data "
            "as uncompressed CSV or JSON Lines."
        ) from None
    except (duckdb.Error, ValueError, OverflowError) as error:
        cause = quote(str(error).partition("\n")[0], 150)
        raise SanaError(
            f"{path} is not a readable Parquet file ({cause}); save it again."
        ) from None


def _check_size(database: Any, table: Any, literal: str, path: Path) -> None:
    """Adds up the decoded cells, since a dictionary stores a repeated value only once."""
    check_columns(str(path), len(table.columns))
    packed = path.stat().st_size
    cells, pages = database.sql(
        f"SELECT sum(num_values), sum(total_uncompressed_size) FROM parquet_metadata({literal})"
    ).fetchone()
    total = CELL_BYTES * (cells or 0)
    check_expansion(str(path), packed, max(total, pages or 0))
    sizes = table.project("coalesce(strlen(COLUMNS(*)::VARCHAR), 0)")
    while rows := sizes.fetchmany(2048):
        total += sum(map(sum, rows))
        check_expansion(str(path), packed, total)


def _features(database: Any, literal: str) -> Any:
    """Returns the description of the columns that Hugging Face's `datasets` stores."""
    query = f"SELECT value FROM parquet_kv_metadata({literal}) WHERE key = 'huggingface'"
    try:
        return json.loads(database.sql(query).fetchone()[0])["info"]["features"]
    except (TypeError, LookupError, ValueError, RecursionError):
        return None


def _named(value: Any, feature: Any, place: str) -> Any:
    """Turns class numbers into their names, at any depth. -1 is a withheld label."""
    if isinstance(feature, list) and feature:
        feature = {"feature": feature[0]}
    if not isinstance(feature, dict):
        return value
    if isinstance(value, list):
        items = [_named(item, feature.get("feature", feature), place) for item in value]
        return WITHHELD if WITHHELD in items else items
    if isinstance(value, dict):
        fields = feature.get("feature") if "_type" in feature else feature
        fields = fields if isinstance(fields, dict) else {}
        return {key: _named(item, fields.get(key), place) for key, item in value.items()}
    names = feature.get("names")
    if not (isinstance(names, list) and isinstance(value, int)):
        return value
    if not -1 <= value < len(names):
        raise SanaError(
            f"{place}: class {value} is not among the {len(names):,} that the file's metadata "
            "names; correct the label or the metadata."
        )
    return WITHHELD if value == -1 else names[value]
