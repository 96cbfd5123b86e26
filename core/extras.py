"""The optional parts of an install."""

from importlib.util import find_spec

from sana.core.errors import SanaError

# Each extra's name in pyproject.toml, with a module that it brings and that module's usual name.
_EXTRAS = {
    "dask": ("distributed", "Dask"),
    "pipeline": ("tfx", "TFX"),
    "tfds": ("tensorflow_datasets", "tensorflow-datasets"),
}


class MissingExtraError(SanaError, ImportError):
    """What was asked for needs packages that a plain install lacks."""


def has_extra(extra: str) -> bool:
    return find_spec(_EXTRAS[extra][0]) is not None


def require_extra(extra: str, wanted: str) -> None:
    if not has_extra(extra):
        raise MissingExtraError(
            f"{wanted} needs {_EXTRAS[extra][1]}, which is not installed. Run pip install "
            f'".[{extra}]" in SANA\'s checkout, or pip install "sana-text[{extra}] @ git+URL".'
        )
