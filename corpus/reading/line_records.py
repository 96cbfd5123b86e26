"""Formats with one text on each line: fastText's, and plain lines."""

import re

from sana.corpus.reading.names import is_named
from sana.corpus.reading.table import Record, Records
from sana.corpus.reading.text import TextFile

_LABEL = re.compile(r"(?<![^\s,;|])__label__(\S+?)(?:[,;|]?(?:[ \t]|$)|[,;|](?=__label__))")


def looks_like_fasttext(head: str) -> bool:
    lines = [line for line in head.splitlines()[:20] if line.strip()]
    if not lines or re.match(r'"?__label__[^\s,;|]*[,;|](?! *__label__)', lines[0]):
        return False
    tagged = [_LABEL.search(line) is not None for line in lines]
    # A header above such labels makes the file a table.
    is_header = "\t" in lines[0] or any(is_named(c, "label") for c in re.split("[,;|]", lines[0]))
    return tagged[0] or (not is_header and 2 * sum(tagged) > len(lines))


def fasttext_records(file: TextFile) -> Records:
    for number, line in file.lines():
        if line := line.strip():
            labels = list(dict.fromkeys(_LABEL.findall(line)))
            label = labels if len(labels) > 1 else "".join(labels)
            text = _LABEL.sub("", line).strip()
            yield Record(number, {"text": text, "label": label})


def line_records(file: TextFile) -> Records:
    for number, line in file.lines():
        yield Record(number, {"text": line.rstrip("\r\n")})
