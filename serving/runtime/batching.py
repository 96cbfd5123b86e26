"""Cuts texts into batches by their size, which the work and the memory follow."""

from collections.abc import Iterator, Sequence
from typing import Any

from sana.serving.model_info import MAX_CONTRIBUTIONS, has_pairs
from sana.serving.runtime.prediction import all_classes_characters

# Larger tensors are mapped afresh for each op, and the page faults then cost more than the work.
_LARGE_BATCH, _SMALL_BATCH = 150_000, 6_000


def batch_characters(info: dict[str, Any], signature: str) -> int:
    """Returns how much text, padding included, to give a model's signature at once."""
    size = _SMALL_BATCH if has_pairs(info) or info["costly"] else _LARGE_BATCH
    if signature == "explain_all":
        return min(size, all_classes_characters(len(info["classes"])))
    if signature == "explain" and info.get("thresholds"):
        # One text may get every label, and its batch is then as wide.
        return min(size, MAX_CONTRIBUTIONS // 2 // len(info["classes"]))
    return size


def batches(texts: Sequence[str | bytes], characters: int, rows: int) -> Iterator[list[int]]:
    """Yields the places of texts of like length. A text over the limit is a batch of its own."""
    batch: list[int] = []
    for index in sorted(range(len(texts)), key=lambda index: len(texts[index])):
        if batch and (len(batch) == rows or (len(batch) + 1) * len(texts[index]) > characters):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
