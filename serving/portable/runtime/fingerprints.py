"""FarmHash's Fingerprint64, which TensorFlow hashes words with, for many strings at once.

Its Python bindings have wheels for x86-64 Linux alone. The short names are the reference's.
"""

from collections.abc import Callable

import numpy as np

from sana.serving.portable.runtime.segments import firsts, sizes

_K0, _K1, _K2 = np.array([0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F], np.uint64)
_BLOCK, _SEED = 64, 81
Fetch = Callable[[int | np.ndarray], np.ndarray]  # Each string's eight bytes from an offset.


def fingerprints(strings: list[bytes]) -> np.ndarray:
    """Returns an int64 for each string."""
    return span_fingerprints(b"".join(strings), firsts(lengths := sizes(strings)), lengths)


def span_fingerprints(data: bytes, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """As `fingerprints`, for spans of one string."""
    eights: np.ndarray = np.ndarray(len(data) + 1, "<u8", data + bytes(8), strides=(1,))
    # Strings of one kind take the same steps. Past 64 bytes, the kind counts their blocks.
    kinds = np.searchsorted([1, 4, 8, 17, 33], lengths, "right") + (lengths - 1).clip(0) // _BLOCK
    steps = [_up_to_3, _up_to_7, _up_to_16, _up_to_32, _up_to_64, _longer]
    found = np.full(len(starts), _K2)
    for kind in np.unique(kinds[kinds > 0]).tolist():
        chosen = np.flatnonzero(kinds == kind)

        def fetch(offset: int | np.ndarray, own: np.ndarray = starts[chosen]) -> np.ndarray:
            return eights[own + offset]

        found[chosen] = steps[min(kind, len(steps)) - 1](fetch, lengths[chosen])
    return found.view(np.int64)


def _up_to_3(fetch: Fetch, n: np.ndarray) -> np.ndarray:
    a, b, c = (fetch(offset) & 0xFF for offset in (0, n >> 1, n - 1))
    return _mix((a + (b << 8)) * _K2 ^ (n.astype(np.uint64) + (c << 2)) * _K0) * _K2


def _up_to_7(fetch: Fetch, n: np.ndarray) -> np.ndarray:
    a, b = fetch(0) & 0xFFFFFFFF, fetch(n - 4) & 0xFFFFFFFF
    return _join(n.astype(np.uint64) + (a << 3), b, _multiplier(n))


def _up_to_16(fetch: Fetch, n: np.ndarray) -> np.ndarray:
    mul, a, b = _multiplier(n), fetch(0) + _K2, fetch(n - 8)
    return _join(_rotate(b, 37) * mul + a, (_rotate(a, 25) + b) * mul, mul)


def _up_to_32(fetch: Fetch, n: np.ndarray) -> np.ndarray:
    mul = _multiplier(n)
    a, b, c, d = fetch(0) * _K1, fetch(8), fetch(n - 8) * mul, fetch(n - 16) * _K2
    return _join(_rotate(a + b, 43) + _rotate(c, 30) + d, a + _rotate(b + _K2, 18) + c, mul)


def _up_to_64(fetch: Fetch, n: np.ndarray) -> np.ndarray:
    mul = _multiplier(n)
    a, b, c, d = fetch(0) * _K2, fetch(8), fetch(n - 8) * mul, fetch(n - 16) * _K2
    y = _rotate(a + b, 43) + _rotate(c, 30) + d
    z = _join(y, a + _rotate(b + _K2, 18) + c, mul)
    e, f, g, h = fetch(16) * mul, fetch(24), (y + fetch(n - 32)) * mul, (z + fetch(n - 24)) * mul
    return _join(_rotate(e + f, 43) + _rotate(g, 30) + h, e + _rotate(f + a, 18) + g, mul)


def _longer(fetch: Fetch, n: np.ndarray) -> np.ndarray:
    seed = np.full(len(n), _SEED, np.uint64)
    x, y = seed * _K2 + fetch(0), seed * _K1 + 113
    z, mul = _mix(y * _K2 + 113) * _K2, 0 * seed + _K1
    v0 = v1 = w0 = w1 = 0 * seed
    whole_blocks = (int(n[0]) - 1) // _BLOCK
    for block in range(whole_blocks + 1):
        at: int | np.ndarray = block * _BLOCK
        factor = 1
        if block == whole_blocks:  # The last 64 bytes, which may overlap the block before.
            at, factor, mul = n - _BLOCK, 9, ((z & 0xFF) << 1) + _K1
            w0 = w0 + ((n - 1) % _BLOCK).astype(np.uint64)
            v0 = v0 + w0
            w0 = w0 + v0
        x = _rotate(x + y + v0 + fetch(at + 8), 37) * mul ^ w1 * factor
        y = _rotate(y + v1 + fetch(at + 48), 42) * mul + v0 * factor + fetch(at + 40)
        z = _rotate(z + w0, 33) * mul
        v0, v1 = _weak(fetch, at, v1 * mul, x + w0)
        w0, w1 = _weak(fetch, at + 32, z + w1, y + fetch(at + 16))
        x, z = z, x
    return _join(_join(v0, w0, mul) + _mix(y) * _K0 + z, _join(v1, w1, mul) + x, mul)


def _weak(
    fetch: Fetch, at: int | np.ndarray, a: np.ndarray, b: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    c, z = a + fetch(at), fetch(at + 24)
    a = c + fetch(at + 8) + fetch(at + 16)
    return a + z, _rotate(b + c + z, 21) + _rotate(a, 44) + c


def _multiplier(n: np.ndarray) -> np.ndarray:
    return n.astype(np.uint64) * 2 + _K2


def _join(u: np.ndarray, v: np.ndarray, mul: np.ndarray) -> np.ndarray:
    return _mix((v ^ _mix((u ^ v) * mul)) * mul) * mul


def _mix(values: np.ndarray) -> np.ndarray:
    return values ^ values >> 47


def _rotate(values: np.ndarray, bits: int) -> np.ndarray:
    return values >> bits | values << 64 - bits
