"""Hands freed memory back to the system."""

import ctypes
import gc


def return_memory() -> None:
    """Models and learners are full of cycles, and glibc keeps freed pages until told not to."""
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # macOS and musl have none.
        trim(0)
