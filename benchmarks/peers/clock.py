"""Timing that both environments share."""

import statistics
import time
from collections.abc import Callable
from typing import Any

_WARM_UP_TEXTS, _MIN_SECONDS = 64, 2.0


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def predicted(predict: Callable[[list[str]], Any], texts: list[str]) -> dict:
    """Returns the answers, and texts a second: a median over two seconds' passes, or one pass."""
    predict(texts[:_WARM_UP_TEXTS])
    passes: list[float] = []
    while sum(passes) < _MIN_SECONDS:
        answers, seconds = timed(lambda: predict(texts))
        passes.append(seconds)
    return {"answers": list(map(str, answers)), "rate": len(texts) / statistics.median(passes)}
