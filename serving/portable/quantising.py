"""Rounds weights to int8."""

import numpy as np

_LARGEST = 127


def quantised_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns a table in int8, and each row's scale."""
    scales = _scales(np.abs(table).max(1))
    return np.rint(table / scales[:, None]).astype(np.int8), scales


def quantised_kernel(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns an (inputs, outputs) kernel in int8, and each output's scale.

    Without VNNI, x86 adds two neighbouring products in 16 bits, and an input can be 255. So no two
    neighbouring weights may add up to over 128. That keeps more precision than 7-bit weights do.
    """
    pairs = np.add.reduceat(kernel, np.arange(0, len(kernel), 2))
    scales = _scales(np.maximum(np.abs(kernel).max(0), np.abs(pairs).max(0)))
    return np.rint(kernel / scales).astype(np.int8), scales


def _scales(largest: np.ndarray) -> np.ndarray:
    return np.where(largest > 0, largest / _LARGEST, 1).astype(np.float32)
