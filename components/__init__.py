"""TFX steps. The names below are for use in a pipeline of your own; see docs/tfx.md."""

from importlib import import_module
from typing import Any

from sana.core.extras import require_extra

require_extra("pipeline", "sana.components")

_MODULES = {
    "CounterfactualAdapter": "sana.components.counterfactual_adapter",
    "LexiconAnnotator": "sana.components.lexicon_annotator",
    "make_trainer": "sana.components.trainer",
    "make_transform": "sana.components.transform",
    "resolve_config": "sana.core.settings",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    """Imports on first use, so that a Beam worker that needs no TFX does not load it."""
    if name not in _MODULES:
        raise AttributeError(f"module 'sana.components' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
