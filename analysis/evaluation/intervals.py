"""How far apart two arms are, and how sure that is."""

import numpy as np
from scipy import stats


def paired_difference(right: np.ndarray, other: np.ndarray) -> dict[str, float]:
    """Returns the `mean` gain in accuracy, and the `low` and `high` ends of its 95% interval.

    Both arguments are (seeds, test rows), True where the answer was right. Other seeds and other
    test rows would each move the mean, so their variances add. That counts their interaction twice,
    which errs toward a wide interval. The degrees of freedom are Satterthwaite's.
    """
    gains = right.astype(float) - other
    means = [part for part in (gains.mean(1), gains.mean(0)) if len(part) > 1]
    variances = np.array([part.var(ddof=1) / len(part) for part in means])
    mean, half = float(gains.mean()), 0.0
    if variances.any():
        freedom = variances.sum() ** 2 / (variances**2 / [len(part) - 1 for part in means]).sum()
        half = float(stats.t.ppf(0.975, freedom) * np.sqrt(variances.sum()))
    else:  # No row differed, which bounds the share of those that might: the rule of three.
        half = min(3 / gains.shape[1], 1.0)
    return {"mean": mean, "low": mean - half, "high": mean + half}


def paired_rows(right: np.ndarray, other: np.ndarray) -> dict[str, float]:
    """Returns the same figures for one pair of models, each with True or False for every row.

    The interval is Bonett and Price's (2012), which adds a row won and a row lost, here with
    Student's t. Otherwise a handful of rows that all fall one way would look like proof.
    """
    won, lost = (np.sum(a & ~b) + 1 for a, b in ((right, other), (other, right)))
    rows = len(right) + 2
    centre = (won - lost) / rows
    half = stats.t.ppf(0.975, max(len(right) - 1, 1)) * np.sqrt(
        ((won + lost) / rows - centre**2) / rows
    )
    low, high = np.clip([centre - half, centre + half], -1, 1).tolist()
    return {"mean": float(right.mean() - other.mean()), "low": low, "high": high}


def share_interval(hits: int, rows: int) -> tuple[float, float]:
    """Returns the ends of a share's 95% Wilson interval."""
    interval = stats.binomtest(hits, rows).proportion_ci(method="wilson")
    return float(interval.low), float(interval.high)
