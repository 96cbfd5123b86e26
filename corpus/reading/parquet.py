"""Parquet files."""

from pathlib import Path

import pyarrow
import pyarrow.parquet
import pyarrow_hotfix  # noqa: F401  Before 14.0.1, pyarrow unpickles a file's extension types.

from sana.core.errors import SanaError
from sana.corpus.reading.limits import check_expansion
from sana.corpus.reading.table import Record, Records


def parquet_records(path: Path) -> Records:
    try:
        with path.open("rb") as stream:
            file = pyarrow.parquet.ParquetFile(stream)
            groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
            unpacked = sum(group.total_byte_size for group in groups)
            check_expansion(str(path), path.stat().st_size, unpacked)
            rows = (row for batch in file.iter_batches(256) for row in batch.to_pylist())
            for number, values in enumerate(rows, 1):
                yield Record(number, values)
    except (pyarrow.ArrowException, OSError, RuntimeError, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        raise SanaError(
            f"{path} is not a readable Parquet file ({cause}); save it again."
        ) from None
