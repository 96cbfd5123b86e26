"""Keeps an expression in one piece while a list's lines are cut into cells.

In `/free|win{1,2}/` the bar and the comma are no delimiters. So an expression's characters are
hidden among the private-use ones, and put back once the entries are read.
"""

import json
import re

from sana.corpus.lexicons.patterns import MAX_EXPRESSION_CHARACTERS, is_expression

_HIDDEN = {code: 0xF0000 + code for code in range(0x20, 0x7F) if chr(code) != "/"}
_SHOWN = {hidden: code for code, hidden in _HIDDEN.items()}
_CELL_START = r'(?:^|(?<=[\t,;|"`])) *(?:[-*•+] +|\d+[.)] +)?'
_NO_EMOTICON = r"(?!/(?:s|o:|[-^]?[:=]<?)[,;][^/])"  # In "/:, :/" the comma does part two cells.
_BODY = rf"(?:\\.|[^\\\t\n]){{1,{2 * MAX_EXPRESSION_CHARACTERS}}}?"
_CELL_END = r'(?= *(?:$|[\t\n,;|"`])| +#| +[-+]?[\d.]+ *$)'
_EXPRESSION = re.compile(rf"({_CELL_START}){_NO_EMOTICON}(/{_BODY}/[gimsu]{{0,4}}){_CELL_END}")


def hide_expressions(line: str, has_quoting: bool = True) -> str:
    """With `has_quoting`, two quotation marks inside a quoted cell are one."""

    def hidden(found: re.Match) -> str:
        before, expression = found.groups()
        if not is_expression(expression):
            return found[0]
        if has_quoting and '""' in expression and line.count('"', 0, found.start(2)) % 2:
            expression = expression.replace('""', '"')
        return before + expression.translate(_HIDDEN)

    return _EXPRESSION.sub(hidden, line) if line.count("/") > 1 else line


def show_expressions(text: str) -> str:
    return text if text.isascii() else text.translate(_SHOWN)


def cut_entries(cell: str, separators: str) -> list[str]:
    """Cuts a cell that holds several entries."""
    parts = re.split(f"[{separators}]", hide_expressions(cell, has_quoting=False))
    return [show_expressions(part.strip()) for part in parts if part.strip()]


def line_of(entry: str, lines: list[tuple[int, str]]) -> int | None:
    """Finds an entry among numbered lines, however its file's form spells it."""
    quoted = (json.dumps(entry, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False))
    spellings = [entry, entry.replace('"', '""'), entry.replace("'", "''"), *quoted]
    holders = (pair for pair in lines if any(spelling in pair[1] for spelling in spellings))
    return next((number for number, line in holders if not line.lstrip().startswith("#")), None)
