"""Users' texts and labels, on one line of a terminal."""

from sana.core.errors import printable, quote, quote_all

_WIDTH = 86


def excerpt(text: str) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= _WIDTH else f"{line[: _WIDTH - 3]}..."


def answer(label: str | list[str]) -> str:
    return quote(label) if isinstance(label, str) else quote_all(label) or "with no class"
