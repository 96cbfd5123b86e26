"""Reads an entry that is a pattern: `check ... out`, `call <phone>` or `/ORD-\\d+/`.

Models store a pattern as a key, which holds its pieces and is never a folded phrase.
"""

import json
import re
from collections.abc import Sequence
from itertools import product
from typing import Literal, NamedTuple

import re2

from sana.core.errors import BadInputError, quote
from sana.corpus.lexicons.placeholders import PLACEHOLDERS

GAP_WORDS = 3
MAX_PIECES, MAX_EXPRESSION_CHARACTERS = 8, 2000
# Each search for an expression may read the rest of the text, so the searches are limited.
MAX_MATCHES = 200
_KEY_MARK = "\x02"  # No word holds a control character.
_PLACEHOLDER = re.compile(rf"(?i)<({'|'.join(PLACEHOLDERS)})>")
_GAPS = ("...", "…")
_SLASHED = re.compile(r"(?s)/((?:\\.|[^\\])+)/([gimsu]{0,4})")
_SYNTAX = re.compile(r"[][\\(){}*+?|^$]")
_ESCAPE = re.compile(r"(?s)\\[pP]\{[^}]*\}|\\[pP].|\\x\{\w*\}|\\x..|\\.|\(\?P?<\w+>|\(\?[\w-]+")
_NAMES_A_CASE = re.compile(r"\\[pP]\{\^?L[ul]\}|\[:\^?(upper|lower):\]")


class Piece(NamedTuple):
    kind: Literal["words", "placeholder", "expression"]
    value: str  # The words, the placeholder's name, or the expression as RE2 is given it.
    gap: int = 0  # How many words may stand before it.


class BadPatternError(BadInputError):
    """`entry` lets a reader of files find the line."""

    def __init__(self, message: str, entry: str = ""):
        super().__init__(message)
        self.entry = entry


def parse_pattern(entry: str) -> list[Piece] | None:
    """Returns None for plain text, and raises `BadPatternError` for a pattern that cannot work."""
    if entry.startswith("\\") or not _reads_as_pattern(entry):
        return None
    if slashed := _slashed(entry):
        return [Piece("expression", _expression(entry, *slashed.groups()))]
    pieces: list[Piece] = []
    for number, part in enumerate(_between_gaps(entry)):
        if not part:
            raise _refusal(entry, "has two gaps in a row; keep one")
        if _slashed(part) and _SYNTAX.search(part):
            raise _refusal(entry, "holds an expression; make that the whole entry")
        gap = GAP_WORDS if number else 0
        for place, text in enumerate(_PLACEHOLDER.split(part)):
            if place % 2:
                pieces.append(Piece("placeholder", text.lower(), gap))
            elif text.strip():
                pieces.append(Piece("words", text.strip(), gap))
            gap = 0 if text.strip() else gap
    if len(pieces) > MAX_PIECES:
        raise _refusal(entry, f"has over {MAX_PIECES} parts; shorten it")
    return pieces


def is_expression(entry: str) -> bool:
    return bool(_slashed(entry))


def as_plain(text: str) -> str:
    """Returns the entry that finds `text` itself, even if that looks like a pattern."""
    return f"\\{text}" if _reads_as_pattern(text.lstrip("\\")) else text


def plain_text(entry: str) -> str:
    """Undoes `as_plain`."""
    is_escaped = entry.startswith("\\") and _reads_as_pattern(entry.lstrip("\\"))
    return entry[1:] if is_escaped else entry


def pattern_key(pieces: Sequence[Piece]) -> str:
    """Takes pieces whose words are folded."""
    return _KEY_MARK + json.dumps(pieces)


def is_pattern_key(phrase: str) -> bool:
    return phrase.startswith(_KEY_MARK)


def pieces_of(key: str) -> list[Piece]:
    return [Piece(*fields) for fields in json.loads(key.removeprefix(_KEY_MARK))]


def after_a_character(expression: str) -> str:
    """Goes on from a match's last character, which `^` and `\\b` then take into account."""
    return f"(?s:.){expression}"


def _reads_as_pattern(entry: str) -> bool:
    return bool(_slashed(entry) or _PLACEHOLDER.search(entry) or _between_gaps(entry)[1:])


def _slashed(entry: str) -> re.Match | None:
    """A path such as `/r/news/` has more slashes, and nothing that only an expression has."""
    if not (found := _SLASHED.fullmatch(entry.strip())):
        return None
    is_path = "/" in found[1] or found[2] not in ("", "i")
    return found if _SYNTAX.search(found[1]) or not is_path else None


def _between_gaps(entry: str) -> list[str]:
    """Dots are a gap only between spaces, with words on both sides."""
    if not any(gap in entry for gap in _GAPS):
        return [entry]
    tokens = entry.split()
    words = [place for place, token in enumerate(tokens) if token not in _GAPS]
    parts: list[list[str]] = [[]]
    for place, token in enumerate(tokens):
        if token in _GAPS and words and words[0] < place < words[-1]:
            parts.append([])
        else:
            parts[-1].append(token)
    return [" ".join(part) for part in parts]


def _expression(entry: str, source: str, flags: str) -> str:
    """Case counts only in an expression that has a capital letter, or names a case."""
    if len(source) > MAX_EXPRESSION_CHARACTERS:
        raise _refusal(entry, f"is over {MAX_EXPRESSION_CHARACTERS:,} characters; split it up")
    if "\\C" in _ESCAPE.findall(source):
        raise _refusal(entry, "has \\C, which cuts a character in two; write a dot")
    has_case = any(map(str.isupper, _ESCAPE.sub("", source))) or _NAMES_A_CASE.search(source)
    modes = "".join(sorted({*flags, *("" if has_case else "i")} & set("ims")))
    # The RE2 in TF Serving lacks one way to name a group, and no name is used.
    unnamed = _ESCAPE.sub(
        lambda m: "(?:" if m[0].endswith(">") and m[0][0] == "(" else m[0], source
    )
    expression, options = f"(?{modes}:{unnamed})", re2.Options()
    options.log_errors = False
    try:
        re2.compile(source, options)
        compiled = re2.compile(expression, options)
    except (re2.error, UnicodeError) as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error, re2.error) else error
        raise _refusal(
            entry,
            f"is no valid expression: {quote(cause)}. RE2 has no look-around or backreference. "
            "Correct it, or put a backslash before the entry to find it as plain text",
        ) from None
    for before, after in product(["", "a", " ", "\n"], repeat=2):
        if compiled.fullmatch(before + after, len(before), len(before)):
            raise _refusal(
                entry, "can match an empty string; make it need a character, as + does for *"
            )
    return expression


def _refusal(entry: str, reason: str) -> BadPatternError:
    return BadPatternError(f"The entry {quote(entry)} {reason}.", entry)
