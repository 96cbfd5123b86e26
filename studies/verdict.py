"""Says in plain words what a study found."""

from collections.abc import Iterator, Mapping
from typing import Any

from sana.core.wording import points

Difference = Mapping[str, float]
# An interval inside this much either way rules out a difference that matters.
_NEGLIGIBLE = 0.01
_VERBS = {1: "does better than", 0: "cannot be told apart from", -1: "does worse than"}


def verdict(tests: Mapping[str, Any], curve: Mapping[int, Any] | None = None) -> Iterator[str]:
    gains = tests["test"]["differences"]
    if "adapted - none" not in gains:
        yield "No word list was given, so there is none to judge. Add --lexicon."
        yield _compare("Without a list, SANA", "a linear model", gains["none - linear"])
        return
    gain = gains["adapted - none"]
    yield _headline(gain)
    if _sign(gain) > 0:
        luck = gains["adapted - random"]
        credit = "so the choice of words matters" if _sign(luck) > 0 else "so other words might do"
        yield _compare("It", "a random list of the same coverage", luck, f", {credit}")
    yield _compare("The adapted list", "the unadapted list", gains["adapted - list"])
    yield _compare("With the list, SANA", "a linear model", gains["adapted - linear"])
    settings = {"other_domain": "On the other domain", "after_attack": "On the attacked texts"}
    for key, setting in settings.items():
        if key in tests:
            gain = tests[key]["differences"]["adapted - none"]
            yield _compare(f"{setting}, the list", "no list", gain)
    if curve and len(curve) > 1:
        gain = curve[min(curve)]["differences"]["adapted - none"]
        yield _compare(f"With {min(curve):,} rows, the list", "no list", gain)


def _headline(gain: Difference) -> str:
    if _sign(gain) > 0:
        return f"Yes, the word list helped: it changed test accuracy by {_figures(gain)}."
    if _sign(gain) < 0:
        return f"No, the word list did harm: it changed test accuracy by {_figures(gain)}."
    if gain["high"] < _NEGLIGIBLE:
        return f"No, the word list did not help: it changed test accuracy by {_figures(gain)}."
    return (
        f"There is no clear sign that the word list helped: it changed test accuracy by "
        f"{_figures(gain)}. More test rows or seeds would narrow that."
    )


def _compare(subject: str, other: str, gain: Difference, meaning: str = "") -> str:
    return f"{subject} {_VERBS[_sign(gain)]} {other}{meaning}: {_figures(gain)}."


def _sign(gain: Difference) -> int:
    return (gain["low"] > 0) - (gain["high"] < 0)


def _figures(gain: Difference) -> str:
    mean, low, high = (points(gain[key]) for key in ("mean", "low", "high"))
    return f"{mean} points (95% interval {low} to {high})"
