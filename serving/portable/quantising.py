"""Rounds weights to int8."""

from typing import NamedTuple

import numpy as np

_LARGEST = 127
_SMOOTHING = 0.7  # From 0.5 to 1, it moves e5-small-v2's embeddings of training texts least.


class Seen(NamedTuple):
    """Each of a dense layer's inputs, over some texts."""

    mean: np.ndarray
    largest: np.ndarray  # In size.


def quantised_layer(
    kernel: np.ndarray, bias: np.ndarray, seen: Seen, has_outliers: bool
) -> tuple[np.ndarray, ...]:
    """Returns a factor for each input, the int8 kernel, its scales, and the bias.

    A layer's inputs are rounded to one scale, which a few large ones would make coarse. The factors
    shrink those, and the kernel makes up for it (after SmoothQuant, Xiao et al. 2023). The bias
    takes back what rounding the kernel adds on average.
    """
    excess = np.maximum(seen.largest / max(np.median(seen.largest), 1e-6), 1)
    factors = (excess ** -(_SMOOTHING * has_outliers)).astype(np.float32)
    rounded, scales = quantised_kernel(kernel / factors[:, None])
    error = factors[:, None] * rounded * scales - kernel
    return factors, rounded, scales, (bias - seen.mean @ error).astype(np.float32)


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
