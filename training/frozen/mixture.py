"""Tells classes apart in unlabelled texts without assuming that they are equally common."""

from typing import NamedTuple

import numpy as np
from scipy import special, stats

from sana.training.classification.class_shares import with_given

ROWS_A_CLASS = 30  # A class's unlabelled texts together weigh as much as this many labelled ones.
_SUREST, _RECENTRINGS = 10, 5
_HALF_LABELS = 2  # With this many a class, the labels count as much as the surest texts.
_STEPS = 10
_EVEN_PULL = 0.05  # Shares are drawn toward even ones, as if by this many more texts for each text.
_RIDGE = 0.01
_MATCHING_STEPS, _MATCHING_SOFTNESS = 60, 0.15
# How far the largest share lies above an even one: noise up to the first, real from the second.
_EXCESS_SHARES = (0.03, 0.08)
# A class dominates if its words' share of the hits is this far above an even one, and its logits'
# skewness this far below the others'.
_EXCESS_HITS, _SKEWNESS_GAP = 0.12, 0.6
_STRAY_HITS = 0.25  # About this share of the other classes' hits are in the dominant class's texts.
_SHORTFALL = 0.08  # The mixture is overruled only if it is this far below the hits.


class Mixture(NamedTuple):
    logits: np.ndarray
    shares: np.ndarray
    is_held: bool  # The logits were shifted until their answers had the shares.


def least_shares(logits: np.ndarray, hits: np.ndarray) -> np.ndarray:
    """Returns the share of the hits for a class that clearly dominates, and NaN for the others.

    A mixture takes a broad class's own topics for other classes. Two signs must agree: the class's
    listed words are the commonest by far, and its logits lack a rare class's long right tail.
    `hits` says how many texts a typical entry of each class is in.
    """
    hits, least = hits + 1, np.full(logits.shape[1], np.nan)
    common, share = hits.argmax(), hits.max() / hits.sum()
    if share > 1 / len(hits) + _EXCESS_HITS and logits.std(0).all():
        skewness = stats.skew(logits)
        gap = np.median(np.delete(skewness, common)) - skewness[common]
        if skewness.argmin() == common and gap > _SKEWNESS_GAP:
            least[common] = share
    return least


def centred_on_surest(logits: np.ndarray) -> np.ndarray:
    """Moves the logits' zero from the texts' mean to the middle of the classes.

    The texts' mean lies inside the commonest class, and would split it among all the classes. Each
    class's surest texts show where it lies.
    """
    count, moved = int(np.clip(len(logits) // (2 * logits.shape[1]), 1, _SUREST)), logits
    for _ in range(_RECENTRINGS):
        second, best = np.sort(moved, 1)[:, -2:].T[..., None]
        leads = moved - np.where(moved == best, second, best)
        moved = moved - moved[np.argsort(-leads, 0, kind="stable")[:count].ravel()].mean(0)
    return moved


def recentred(logits: np.ndarray, labelled_logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Centres on the surest texts, and on the labelled ones too if every class has some."""
    moved = centred_on_surest(logits)
    sizes = labels.sum(0)
    if not sizes.all():
        return moved
    middle = (labels.T @ labelled_logits / sizes[:, None]).mean(0)
    trust = sizes.mean() / (sizes.mean() + _HALF_LABELS)
    return trust * (logits - middle) + (1 - trust) * moved


def fit_mixture(
    logits: np.ndarray,
    answers: np.ndarray,
    labelled_logits: np.ndarray,
    labels: np.ndarray,
    given_shares: np.ndarray,
    least: np.ndarray | float = np.nan,
) -> Mixture:
    """Returns the logits less the mean of the classes' means, and each class's share of the texts.

    A class is a Gaussian over the logits, and all have one covariance. Expectation-maximisation
    starts from `answers`. Labelled texts keep their classes, and so hold the Gaussians in place.
    If a share is given, or falls well short of its `least`, the answers are held to the shares.
    """
    count, classes = logits.shape
    points = np.r_[logits, labelled_logits]
    points = (points - points.mean(1, keepdims=True)).astype(np.float32)
    members = np.r_[answers[:, None] == np.arange(classes), labels].astype(np.float32)
    # In placing the Gaussians, the unlabelled texts weigh as much as they do in the head.
    weights = np.r_[np.full(count, min(ROWS_A_CLASS * classes / count, 1)), np.ones(len(labels))]
    weighted = (points * weights[:, None]).astype(np.float32)
    scatter = weighted.T @ points
    ridge = (_RIDGE * np.trace(scatter) / classes + 1e-9) * np.eye(classes)
    for _ in range(_STEPS):
        shares = (members.mean(0) + _EVEN_PULL / classes) / (1 + _EVEN_PULL)
        shares, sizes = with_given(shares, given_shares), weights @ members
        means = members.T @ weighted / sizes.clip(1e-9)[:, None]
        covariance = (scatter - (means.T * sizes) @ means + ridge) / weights.sum()
        kernel = np.linalg.solve(covariance, means.T)
        bias = np.log(shares) - (means * kernel.T).sum(1) / 2
        # A class that no text is in has no place, and would gather those near the middle.
        bias = np.where(sizes, bias, -1e4).astype(np.float32)
        members[:count] = special.softmax(points[:count] @ kernel.astype(np.float32) + bias, 1)
    if not np.isnan(given_shares).all():
        return Mixture(_matched(logits, shares), shares, True)
    if (shares < least - _SHORTFALL).any():
        shares = with_given(shares, np.asarray(least + _STRAY_HITS * (1 - least)))
        return Mixture(_matched(logits, shares), shares, True)
    # One class alone has no middle to move to: that would split its texts at random.
    middle = means[sizes > 0].mean(0) if np.count_nonzero(sizes) > 1 else 0
    unevenness = np.interp(shares.max() - 1 / classes, _EXCESS_SHARES, (0, 1))
    shares = unevenness * shares + (1 - unevenness) / classes
    return Mixture(logits - unevenness * middle, shares, False)


def _matched(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Raises each class that has too few texts, and lowers the others (Sinkhorn's scaling)."""
    softness = max(_MATCHING_SOFTNESS * float(logits.std()), 1e-6)
    for _ in range(_MATCHING_STEPS):
        found = special.softmax(logits / softness, 1).mean(0)
        logits = logits + softness * np.log(shares / found.clip(1e-9))
    return logits
