"""L-BFGS for an objective that holds large arrays."""

import weakref
from collections.abc import Callable

import numpy as np
from scipy import optimize

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]  # Gives the value and the gradient.


def minimum(objective: Objective, start: np.ndarray, **options: float) -> np.ndarray:
    """SciPy keeps its function in a cycle, so a strong reference would outlive the call."""
    weak = weakref.proxy(objective)
    return optimize.minimize(weak, start, jac=True, method="L-BFGS-B", options=options).x
