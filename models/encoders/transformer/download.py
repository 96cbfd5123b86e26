"""Fetches a model's files from Hugging Face into its cache, and says plainly why it cannot."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import huggingface_hub
from huggingface_hub import constants, errors

from sana.core.errors import SanaError, printable, quote

_SECONDS = 10.0
_SECONDS_IF_CACHED = 2.0


def download(name: str, file: str) -> Path:
    """Returns the folder that holds `file`. A cached revision is never traded for a newer one."""
    with _explained(name):
        path = huggingface_hub.try_to_load_from_cache(name, file)
        return Path(path if isinstance(path, str) else _fetch(name, file, None, _SECONDS)).parent


def download_beside(name: str, folder: Path, files: Sequence[str], usable: bool = False) -> None:
    """Adds those of `files` that the model has to `folder`, a cached revision.

    If the folder is `usable` already, as when another library filled it, the network may be down.
    """
    revision = folder.name
    # The client remembers a missing file only if the server is the Hub itself, and not a mirror.
    absent = Path(constants.HF_ASSETS_CACHE, "sana", "absent", revision)
    for file in files:
        known = huggingface_hub.try_to_load_from_cache(name, file, revision=revision)
        if known is not None or (absent / file).exists():
            continue
        with _explained(name):
            try:
                _fetch(name, file, revision, _SECONDS_IF_CACHED if usable else _SECONDS)
            except Exception as error:
                if getattr(getattr(error, "response", None), "status_code", None) == 404:
                    with contextlib.suppress(OSError):
                        absent.mkdir(parents=True, exist_ok=True)
                        (absent / file).touch()
                elif usable:
                    return
                else:
                    raise


def _fetch(name: str, file: str, revision: str | None, seconds: float) -> str:
    # A download retries for half a minute and then hides the cause. This request does neither.
    url = huggingface_hub.hf_hub_url(name, file, revision=revision)
    huggingface_hub.get_hf_file_metadata(url, timeout=seconds)
    return huggingface_hub.hf_hub_download(name, file, revision=revision)


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The client's errors share no base class across its versions.
        cause = _cause(error)
        remedy = "check the name and the network"
        if "certificate" in cause.lower():
            remedy = "set SSL_CERT_FILE and REQUESTS_CA_BUNDLE to your network's certificates"
        raise SanaError(
            f"The model {quote(name, 300)} is not a folder, and could not be fetched from Hugging "
            f"Face ({cause}); {remedy}, or give a downloaded folder."
        ) from None


def _cause(error: BaseException) -> str:
    """Returns the whole message on one line, without the client's general advice."""
    if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    text = re.sub(r"For more information check: \S+", "", str(error))
    text = re.sub(r"(?<=://)[^/\s]*@", "", text)  # A mirror's address may hold a password.
    return " ".join(printable(text).split()).rstrip(".") or type(error).__name__
