"""SANA: a text classifier that you steer with a word list, and that shows its evidence."""

from typing import TYPE_CHECKING

from sana.api import (
    TrainResult,
    check,
    connect,
    diff,
    evaluate,
    load,
    rollback,
    study,
    suggest,
    train,
)
from sana.core.errors import NotPublishedError, SanaError
from sana.corpus.reading.options import ReadOptions
from sana.serving.runtime.prediction import Evidence, Prediction
from sana.serving.runtime.translation import Translation

if TYPE_CHECKING:
    from sana.estimator import Classifier

__all__ = [
    "Classifier",
    "Evidence",
    "NotPublishedError",
    "Prediction",
    "ReadOptions",
    "SanaError",
    "TrainResult",
    "Translation",
    "check",
    "connect",
    "diff",
    "evaluate",
    "load",
    "rollback",
    "study",
    "suggest",
    "train",
]


def __getattr__(name: str) -> type:
    """Imports the estimator on first use, since scikit-learn would slow every command."""
    if name != "Classifier":
        raise AttributeError(f"module 'sana' has no attribute {name!r}")
    from sana.estimator import Classifier

    return Classifier
