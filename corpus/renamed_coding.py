"""Codes the estimator's `y` under the new names of `data.renamed`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from sana.corpus.label_coding import LabelCoding, encode_labels
from sana.corpus.labels import Label
from sana.corpus.renaming import Renaming


def encode_renamed(
    y: Any, renaming: Renaming, more: Iterable = ()
) -> tuple[list[Label], LabelCoding]:
    """As `encode_labels`. If any class gets a new name, all of them become text."""
    labels, coding = encode_labels(y, more)
    if (names := renaming.names(coding.names)) == coding.names:
        return labels, coding
    classes = np.array(names if coding.form == "matrix" else sorted(names))
    return list(map(renaming.label, labels)), replace(coding, classes=classes)
