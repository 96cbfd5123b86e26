"""Cuts the lines of a typed or delimited list into cells, and leaves out its comments."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from sana.core.errors import quote
from sana.corpus.reading.table import GridRow, Notify

_COMMENT = re.compile(r"\s*(#|;|//)|\"?sep=.\"?$")
_REMARK = re.compile(r"\s#(\s.*|$)")
_HASHTAG = re.compile(r"\s*#\w[^\s,;|]*( *[\t,;|].*|(\s+#\w\S*)*|\s+[-+]?[\d.]+)\s*")
_WINK = re.compile(r"\s*;[-^]?[][()*DdPp](?!\w)")
_MAX_CELL_LINES = 20


def line_rows(lines: list[str], path: Path, notify: Notify) -> list[GridRow]:
    """Blank cells keep their places."""
    texts = [(number, _REMARK.sub("", line)) for number, line in enumerate(lines, 1)]
    kept = [(number, text) for number, text in texts if text.strip() and not _is_comment(text)]
    # Where ";" is the delimiter, ";a" is a row whose first cell is blank.
    indented = [line for line in texts if re.match(r";+[^\s;]", line[1]) and _is_comment(line[1])]
    if (delimiter := _delimiter([text for _, text in sorted(kept + indented)])) == ";":
        kept = sorted(kept + indented)
    rows = list(_rows(kept, delimiter))
    tags = [(number, text) for number, text in kept if _HASHTAG.fullmatch(text)]
    if tags and len(tags) < len(kept):
        notify(
            f"{path} line {tags[0][0]}: read {quote(tags[0][1].split(delimiter)[0])} as a hashtag; "
            "a comment needs a space after its #."
        )
    return _with_spaced_weights(rows)


def _delimiter(texts: list[str]) -> str:
    """Returns the one that the most lines hold outside quotes. In a tie, the first line's wins."""
    bare = [re.sub(r'"[^"]*"', "q", text.rstrip(" ")) for text in texts]
    return max(
        "\t;|,",
        key=lambda d: (sum(d in text[1:] for text in bare), any(d in t[1:] for t in bare[:1])),
    )


def _is_comment(text: str) -> bool:
    return bool(_COMMENT.match(text)) and not (_HASHTAG.fullmatch(text) or _WINK.match(text))


def _rows(lines: list[tuple[int, str]], delimiter: str) -> Iterator[GridRow]:
    index = 0
    while index < len(lines):
        number, text = lines[index]
        # A quoted cell may run over several lines. A quotation mark that is an entry may not.
        reach = _MAX_CELL_LINES if f'{delimiter}"' in text or re.match(r'"\w', text) else 1
        following = (line + "\n" for _, line in lines[index : index + reach])
        reader = csv.reader(following, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            cells, index = next(reader), index + reader.line_num
        except csv.Error:
            cells, index = text.split(delimiter), index + 1
        yield number, [cell.strip() for cell in cells]


def _with_spaced_weights(rows: list[GridRow]) -> list[GridRow]:
    """Cuts "good 0.5" in two. "top 10" is a phrase, unless every line ends in a number."""
    lone = {i: cells[0].rsplit(None, 1) for i, (_, cells) in enumerate(rows) if len(cells) == 1}
    weighted = {
        index: parts
        for index, parts in lone.items()
        if parts[1:] and re.fullmatch(r"[-+]?(\d+|\d*\.\d+)", parts[1])
    }
    if not 1 < len(weighted) == len(lone):
        weighted = {index: parts for index, parts in weighted.items() if "." in parts[1]}
    return [(number, weighted.get(index, cells)) for index, (number, cells) in enumerate(rows)]
