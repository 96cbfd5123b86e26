"""Limits on input, far above real use. They turn a runaway file into a quick message."""

from sana.core.errors import SanaError

MAX_ROW_CHARACTERS = 10_000_000
MAX_LABEL_CHARACTERS = 1_000
MAX_LABEL_CELL_CHARACTERS = 1_000_000
MAX_NESTING = 50
MAX_CLASSES = 5_000
MAX_COLUMNS = 20_000
MAX_SOURCES = 200  # Of weak labels.
MAX_WEIGHT = 1_000_000
MAX_OBJECT_CHARACTERS = 500_000_000
MAX_OBJECT_VALUES = 30_000_000
CELL_BYTES = 8  # What a cell counts for besides its content, so that empty ones have a size too.
_MAX_EXPANSION = 100
_ALWAYS_ALLOWED_BYTES = 256 << 20


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_ALLOWED_BYTES, _MAX_EXPANSION * packed):
        raise SanaError(
            f"{name} unpacks to over {_ALWAYS_ALLOWED_BYTES >> 20} MiB and over {_MAX_EXPANSION} "
            "times its size; if that is right, give the data as uncompressed CSV or JSON Lines."
        )


def check_columns(place: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise SanaError(
            f"{place} is over the limit of {MAX_COLUMNS:,} columns; remove some, or check "
            "--delimiter and --format."
        )


def row_too_long(place: str) -> SanaError:
    return SanaError(
        f"{place}: the row is over the limit of {MAX_ROW_CHARACTERS:,} characters; "
        "shorten it, or look for an unclosed quote."
    )
