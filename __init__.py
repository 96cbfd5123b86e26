"""SANA: a text classifier that you steer with a word list, and that shows its evidence."""

import os
from typing import TYPE_CHECKING

from sana.api import (
    TrainResult,
    check,
    connect,
    diff,
    evaluate,
    load,
    package,
    prune,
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

# Or else the first process to run any op takes nearly all of the GPU's memory, though it may only
# be splitting words or waiting for the trainer. Child processes inherit this.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")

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
    "package",
    "prune",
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
