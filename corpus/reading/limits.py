"""Limits on input, far above real use. They turn a runaway file into a quick message."""

from sana.core.errors import SanaError

MAX_ROW_CHARACTERS = 10_000_000
MAX_NESTING = 50
MAX_CLASSES = 5_000
_MAX_EXPANSION = 100
_ALWAYS_ALLOWED_BYTES = 256 << 20


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(_ALWAYS_ALLOWED_BYTES, _MAX_EXPANSION * packed):
        raise SanaError(
            f"{name} unpacks to over {_ALWAYS_ALLOWED_BYTES >> 20} MiB and over {_MAX_EXPANSION} "
            "times its size; if that is right, give the data as uncompressed CSV or JSON Lines."
        )


def row_too_long(place: str) -> SanaError:
    return SanaError(
        f"{place}: the row is over the limit of {MAX_ROW_CHARACTERS:,} characters; "
        "shorten it, or look for an unclosed quote."
    )
