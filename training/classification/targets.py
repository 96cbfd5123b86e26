"""The thresholds and targets that the settings ask for, under the model's class names."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from sana.core.config import ExportSettings
from sana.core.errors import SanaError, nearest, quote
from sana.corpus.labels import label_key

Value = TypeVar("Value")


class Target(NamedTuple):
    name: str  # The class.
    measure: str  # "recall" or "precision".
    least: float


def requested(
    settings: ExportSettings, classes: Sequence[str]
) -> tuple[dict[str, float], list[Target]]:
    """Returns the fixed thresholds, and the targets with those for recall first."""
    fixed = by_class("export.thresholds", settings.thresholds, classes)
    targets = [
        Target(name, measure, least)
        for measure, table in (("recall", settings.recall), ("precision", settings.precision))
        for name, least in sorted(by_class(f"export.{measure}", table, classes).items())
    ]
    if both := next((target for target in targets if target.name in fixed), None):
        raise SanaError(
            f"{quote(both.name)} is in both export.thresholds and export.{both.measure}, which "
            "would choose its threshold; keep one. An empty table, {}, clears a setting."
        )
    return fixed, targets


def by_class(setting: str, table: Mapping[str, Value], classes: Sequence[str]) -> dict[str, Value]:
    spellings, found = {label_key(name): name for name in classes}, {}
    for name, value in table.items():
        if label_key(name) not in spellings:
            closest = spellings[nearest(label_key(name), spellings)]
            raise SanaError(
                f"{setting} names {quote(name)}, which is not a class; the nearest is "
                f"{quote(closest)}."
            )
        found[name if name in classes else spellings[label_key(name)]] = value
    return found
