"""Arrays that hold several texts end to end."""

import numpy as np


def firsts(lengths: np.ndarray) -> np.ndarray:
    """Returns where each segment starts."""
    return lengths.cumsum() - lengths


def runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Lays ranges end to end."""
    return (starts - firsts(lengths)).repeat(lengths) + np.arange(lengths.sum())


def places_within(lengths: np.ndarray) -> np.ndarray:
    """Returns each value's place in its own segment."""
    return runs(np.zeros_like(lengths), lengths)


def reduced(operation: np.ufunc, values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Reduces each segment along the first axis. An empty one gives 0."""
    found, filled = np.zeros((len(lengths), *values.shape[1:]), values.dtype), lengths > 0
    found[filled] = operation.reduceat(values, firsts(lengths)[filled])
    return found


def weighted_sums(
    table: np.ndarray, ids: np.ndarray, weights: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Sums `weights` times `table[ids]` over each segment.

    Segments of one length make one matrix product, which is far quicker than `reduceat`.
    """
    sums, order = np.zeros((len(lengths), table.shape[1]), np.float32), lengths.argsort()
    places = runs(firsts(lengths)[order], lengths[order])
    ids, weights = ids[places], weights[places]
    segment = value = 0
    for length, count in np.transpose(np.unique(lengths, return_counts=True)).tolist():
        values = slice(value, value + count * length)
        vectors = table.take(ids[values].reshape(count, length), 0)
        products = weights[values].reshape(count, 1, length) @ vectors
        sums[order[segment : segment + count]] = products[:, 0]
        segment, value = segment + count, values.stop
    return sums


def sizes(strings: list) -> np.ndarray:
    return np.fromiter(map(len, strings), np.int64, len(strings))


def byte_offsets(text: bytes) -> np.ndarray:
    """Returns where each character of UTF-8 starts, and then its length."""
    return np.flatnonzero(np.frombuffer(text + b" ", np.uint8) >> 6 != 0b10)


class KeySet:
    """Finds hashes among sorted ones. A table of flags spares most absent ones the search."""

    def __init__(self, keys: np.ndarray):
        self._keys, self._mask = keys, 2 ** (len(keys).bit_length() + 3) - 1
        self._flags = np.zeros(self._mask + 1, bool)
        self._flags[self._slots(keys)] = True

    def find(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the places in `wanted` that are known, and their places among the keys."""
        places = np.flatnonzero(self._flags.take(self._slots(wanted)))
        wanted = wanted[places]
        ids = self._keys.searchsorted(wanted, "right") - 1
        is_known = self._keys[ids] == wanted
        return places[is_known], ids[is_known]

    def ids(self, wanted: np.ndarray) -> np.ndarray:
        """Returns each one's place among the keys, or -1."""
        ids, (places, found) = np.full(len(wanted), -1), self.find(wanted)
        ids[places] = found
        return ids

    def _slots(self, keys: np.ndarray) -> np.ndarray:
        return (keys ^ keys >> 20) & self._mask
