"""What the commands print of a job's thresholds."""

from collections.abc import Iterator
from typing import Any

from sana.core.errors import quote


def thresholds_line(thresholds: dict[str, float]) -> str:
    listed = ", ".join(f"{quote(name)} {value:.4g}" for name, value in thresholds.items())
    return f"Thresholds: {listed}"


def record_lines(record: dict[str, Any]) -> Iterator[str]:
    """Takes the `thresholds` of a training's record."""
    if record["chosen"]:
        cost = ". They take validation accuracy from {usual_accuracy:.1%} to {accuracy:.1%}."
        yield thresholds_line(record["chosen"]) + (
            cost.format(**record) if "accuracy" in record else ""
        )
    yield from (entry["message"] for entry in record["targets"])
