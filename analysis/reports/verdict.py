"""The verdict that leads a training report, and its form as plain text."""

from collections.abc import Callable
from operator import itemgetter
from typing import TypedDict

VERDICT_FILE = "verdict.json"


class Step(TypedDict):
    advice: str
    command: str  # Empty if there is none. RUN, DATA and LIST stand for the user's paths.


class Summary(TypedDict):
    findings: list[str]  # The first says how good the model is.
    next: list[Step]


def verdict_text(
    summary: Summary, command_of: Callable[[Step], str] = itemgetter("command")
) -> str:
    """Returns the lines to print. `command_of` may fill in the user's paths."""
    lines = [*summary["findings"], "", "What to do next:"]
    for number, step in enumerate(summary["next"], 1):
        lines.append(f"{number}. {step['advice']}")
        if step["command"]:
            lines.append(f"     {command_of(step)}")
    return "\n".join(lines)
