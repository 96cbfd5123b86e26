"""Figures and users' texts, as they are shown to a person."""

import os
import re
import shlex

from sana.core.errors import printable

# A word gets full colour only if it is its text's strongest and adds this much to the logit.
FULL_CONTRIBUTION = 0.5
NOTABLE_STRENGTH = 0.2  # From this share of the full colour, a word is underlined too.
_LINE_BREAK = re.compile(r"</?br */?>", re.IGNORECASE)
_ISOLATES = dict.fromkeys(range(0x2066, 0x206A))


def percent(share: float, digits: int = 1) -> str:
    """Formats a share. Only all and none are shown as 100% and 0%."""
    return f"{share:.{digits}%}" if share in (0, 1) else confidence(share, digits)


def confidence(probability: float, digits: int = 1) -> str:
    """Formats a probability. It is never shown as certain, since only rounding makes it 0 or 1."""
    shown, step = f"{probability:.{digits}%}", 10.0 ** -(digits + 2)
    if shown == f"{1:.{digits}%}":
        return f">{1 - step:.{digits}%}"
    return f"<{step:.{digits}%}" if shown == f"{0:.{digits}%}" else shown


def points(difference: float) -> str:
    """Formats a difference of two shares, in signed percentage points."""
    return f"{round(100 * difference, 1) + 0.0:+.1f}"


def snippet(text: str) -> str:
    """Puts a user's text on one line, without control characters or `<br />`."""
    return _LINE_BREAK.sub(" ", printable(text).translate(_ISOLATES))


def shell_word(text: str) -> str:
    """Quotes a text for a shell, without characters that a terminal would obey."""
    if printable(text) == text == text.encode("utf-8", "replace").decode():
        return shlex.quote(text)
    plain = set(range(0x20, 0x7F)) - set(b"'\\!")
    return "$'" + "".join(chr(b) if b in plain else f"\\x{b:02x}" for b in os.fsencode(text)) + "'"


def shell_path(path: object) -> str:
    """Quotes a path so that no command takes it for a flag."""
    return shell_word(f"./{path}" if str(path).startswith("-") else str(path))
