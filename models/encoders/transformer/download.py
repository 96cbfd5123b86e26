"""Fetches a model's files into Hugging Face's cache, and says plainly why it cannot.

huggingface_hub makes every request, and retries as it sees fit.
"""

import contextlib
import functools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants, errors

from sana.core import events
from sana.core.errors import SanaError, printable, quote


def download(name: str, file: str) -> Path:
    """Returns the folder that holds `file`, which is named for its revision.

    A cached revision is never traded for a newer one.
    """
    with _explained(name):
        cached = huggingface_hub.try_to_load_from_cache(name, file)
        path = cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(name, file)
        return Path(path).parent


def download_beside(name: str, folder: Path, files: Sequence[str]) -> None:
    """Adds those of `files` that the model has to `folder`, a cached revision."""
    revision = folder.name
    # The client remembers a missing file only if the server is the Hub itself, and not a mirror.
    absent = Path(constants.HF_ASSETS_CACHE, "sana", "absent", revision)
    unknown = [
        file
        for file in files
        if huggingface_hub.try_to_load_from_cache(name, file, revision=revision) is None
        and not (absent / file).exists()
    ]
    if unknown and constants.HF_HUB_OFFLINE:  # The user has said that the cache is the model.
        _warn_of_uncached(name, ", ".join(unknown))
        return
    with _explained(name):
        for file in unknown:
            try:
                huggingface_hub.hf_hub_download(name, file, revision=revision)
            except Exception as error:
                if getattr(getattr(_origin(error), "response", None), "status_code", 0) != 404:
                    raise
                with contextlib.suppress(OSError):
                    (absent / file).parent.mkdir(parents=True, exist_ok=True)
                    (absent / file).touch()


@functools.cache
def _warn_of_uncached(name: str, files: str) -> None:
    events.warn(f"HF_HUB_OFFLINE is set, so {quote(name, 300)} is read without {files}.")


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The client's errors share no base class across its versions.
        cause = _one_line(_origin(error))
        remedy = "check the name and the network"
        if "certificate" in cause.lower():
            remedy = "set SSL_CERT_FILE and REQUESTS_CA_BUNDLE to your network's certificates"
        raise SanaError(
            f"The model {quote(name, 300)} is not a folder, and could not be fetched from Hugging "
            f"Face ({cause}); {remedy}, give a downloaded folder, or train without a pretrained "
            'model: --preset offline, or preset="offline" in Python.'
        ) from None


def _origin(error: BaseException) -> BaseException:
    """The client wraps a failed request in general advice."""
    is_wrapper = isinstance(error, errors.LocalEntryNotFoundError)
    return error.__cause__ if is_wrapper and error.__cause__ else error


def _one_line(error: BaseException) -> str:
    text = re.sub(r"For more information check: \S+", "", str(error))
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)  # A mirror's address may hold a password.
    return " ".join(printable(text).split()).rstrip(".") or type(error).__name__
