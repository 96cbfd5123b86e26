"""SANA: a text classifier that you steer with a word list, and that shows its evidence."""

from sana.api import TrainResult, check, connect, evaluate, load, rollback, study, train
from sana.core.errors import NotPublishedError, SanaError
from sana.corpus.reading.options import ReadOptions
from sana.serving.runtime.prediction import Evidence, Prediction
from sana.serving.runtime.translation import Translation

__all__ = [
    "Evidence",
    "NotPublishedError",
    "Prediction",
    "ReadOptions",
    "SanaError",
    "TrainResult",
    "Translation",
    "check",
    "connect",
    "evaluate",
    "load",
    "rollback",
    "study",
    "train",
]
