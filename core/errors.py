"""Errors that carry one message for the user."""

import difflib
from collections.abc import Iterable


class SanaError(Exception):
    """A problem that the user can fix. The message gives the cause, the place and a remedy."""

    exit_code = 2


class NotPublishedError(SanaError):
    """Training finished, but the model failed a check and was not published."""

    exit_code = 3


class BadInputError(SanaError, TypeError, ValueError):
    """An argument that cannot be used. Callers such as scikit-learn expect the built-in kinds."""


def nearest(name: str, choices: Iterable[str]) -> str:
    """Returns the choice that is spelled most like `name`."""
    return difflib.get_close_matches(name, list(choices), n=1, cutoff=0)[0]


def quote(value: object, limit: int = 60) -> str:
    """Shows a user's value on one line, without characters that a terminal would obey."""
    text = printable(str(value))
    return f'"{text[:limit]}..."' if len(text) > limit else f'"{text}"'


def quote_all(values: Iterable[object], limit: int = 10) -> str:
    values = list(values)
    shown = ", ".join(quote(value) for value in values[:limit])
    return shown if len(values) <= limit else f"{shown} and {len(values) - limit:,} more"


_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F)], " ")


def printable(text: str) -> str:
    """Turns control characters into spaces, keeping every offset."""
    return text.translate(_CONTROLS)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
