"""The verdict that leads a training report, and its form as plain text."""

from collections.abc import Mapping
from typing import TypedDict

VERDICT_FILE = "verdict.json"


class Step(TypedDict):
    advice: str
    command: str  # Empty if there is none. RUN, DATA and LIST stand for the user's paths.


class Verdict(TypedDict):
    findings: list[str]  # The first says how good the model is.
    next: list[Step]


def verdict_text(verdict: Verdict, paths: Mapping[str, str] | None = None) -> str:
    """Returns the lines to print. `paths` fills in the commands, and is quoted for a shell."""
    lines = [*verdict["findings"], "", "What to do next:"]
    for number, step in enumerate(verdict["next"], 1):
        lines.append(f"{number}. {step['advice']}")
        if words := [(paths or {}).get(word, word) for word in step["command"].split()]:
            lines.append(f"     {' '.join(words)}")
    return "\n".join(lines)
