"""How common each class is, and the offsets that make a model expect that."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from sana.core.config import Config
from sana.core.errors import SanaError
from sana.training.classification.targets import by_class

_SLACK = 0.02  # Rounded shares need not add up exactly.


def given_shares(config: Config, classes: Sequence[str], multi_label: bool) -> np.ndarray:
    """Returns `data.class_shares` for each class, with NaN where it has none."""
    named = by_class("data.class_shares", config.data.class_shares, classes)
    total, is_whole = sum(named.values()), len(named) == len(classes)
    if not multi_label and (abs(total - 1) > _SLACK if is_whole else total >= 1):
        remedy = "make them add up to 1" if is_whole else "leave a share for the other classes"
        raise SanaError(f"The shares in data.class_shares add up to {total:g}; {remedy}.")
    return np.array([named.get(name, np.nan) for name in classes])


def with_given(shares: np.ndarray, given: np.ndarray, multi_label: bool = False) -> np.ndarray:
    """Puts the `given` shares in place. With one label a text, the others share what is left."""
    is_free = np.isnan(given)
    scale = 1 if multi_label else (1 - np.nansum(given)) / max(shares[is_free].sum(), 1e-30)
    return np.where(is_free, shares * scale, given)


def share_offsets(
    labels: np.ndarray,
    weights: np.ndarray,
    given: np.ndarray,
    multi_label: bool,
    estimated: np.ndarray | None = None,
) -> np.ndarray:
    """Returns what to add to the logits of a model that learned these weighted `labels`.

    It should then expect the `given` shares, or else the `estimated` ones, or else the labels'.
    """
    learned = (weights @ labels + 0.5) / (weights.sum() + (1 if multi_label else len(given) / 2))
    expected = with_given(learned if estimated is None else estimated, given, multi_label)
    if multi_label:
        return special.logit(expected) - special.logit(learned)
    return np.log(expected / learned)
