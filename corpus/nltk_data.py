"""Opens NLTK's corpora, and fetches one that is missing."""

import contextlib
import io
from collections.abc import Callable
from typing import TypeVar

from sana.core.errors import SanaError

Loaded = TypeVar("Loaded")


def from_nltk(corpus: str, load: Callable[[], Loaded], alternative: str) -> Loaded:
    """`alternative` tells the user how to do without the corpus."""
    import nltk

    try:
        try:
            return load()
        except LookupError:
            with (
                contextlib.redirect_stdout(io.StringIO()),
                contextlib.redirect_stderr(io.StringIO()),
            ):
                nltk.download(corpus, quiet=True)
            return load()
    except LookupError:
        raise SanaError(
            f"NLTK's {corpus} data is missing and could not be fetched. Run `python -m "
            f"nltk.downloader {corpus}` where there is a network, and set NLTK_DATA to that "
            f"folder; or {alternative}."
        ) from None
    except (OSError, ValueError) as error:
        raise SanaError(
            f"NLTK would not read its {corpus} data ({error}); copy corpora/{corpus} into a "
            "folder that only you can write to, and set NLTK_DATA to it."
        ) from None
