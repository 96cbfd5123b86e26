"""The solver that the head and the attention share."""

import gc
import weakref

import numpy as np

from sana.training.frozen.minimum import minimum


def test_the_objectives_arrays_are_freed_without_the_collector():
    def solve():
        target = np.arange(3.0)
        found = minimum(lambda x: (np.square(x - target).sum(), 2 * (x - target)), np.zeros(3))
        return found, weakref.ref(target)

    gc.disable()
    try:
        found, target = solve()
        assert target() is None
    finally:
        gc.enable()
    np.testing.assert_allclose(found, [0, 1, 2], atol=1e-6)
