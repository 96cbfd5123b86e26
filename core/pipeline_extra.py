"""TFX, Beam and KFP come only with the `pipeline` extra."""

from importlib.util import find_spec

from sana.core.errors import SanaError


def has_tfx() -> bool:
    return find_spec("tfx") is not None


def require_tfx(wanted: str) -> None:
    if not has_tfx():
        raise SanaError(
            f"{wanted} needs TFX, which is not installed. In SANA's checkout, run "
            'pip install ".[pipeline]"; or run pip install "sana-text[pipeline] @ git+URL".'
        )
