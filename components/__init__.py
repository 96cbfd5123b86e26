"""TFX steps. The names below are for use in a pipeline of your own; see docs/tfx.md."""

from sana.core.extras import require_extra

require_extra("pipeline", "sana.components")

from sana.components.counterfactual_adapter import CounterfactualAdapter
from sana.components.lexicon_annotator import LexiconAnnotator
from sana.components.trainer import make_trainer
from sana.components.transform import make_transform
from sana.core.settings import resolve_config

__all__ = [
    "CounterfactualAdapter",
    "LexiconAnnotator",
    "make_trainer",
    "make_transform",
    "resolve_config",
]
