"""Predictions as HTML for a notebook, which may drop any style that is not inline."""

import html
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sana.core.wording import FULL_CONTRIBUTION, NOTABLE_STRENGTH, confidence, snippet

if TYPE_CHECKING:
    from sana.serving.runtime.prediction import Evidence, Prediction

_SHOWN, _HELD = 50, 500  # Holding more would swell the notebook's file.


def prediction_html(prediction: "Prediction") -> str:
    """Blue, underlined words push toward the answer, and orange, wavy ones against it."""
    evidence = prediction.evidence
    full = max([FULL_CONTRIBUTION, *(abs(word.contribution) for word in evidence)])
    words, done = [], 0
    for word in evidence:
        words.append(" " * (word.start > done) + _painted(word, abs(word.contribution) / full))
        done = word.end
    text = "".join(words) + " …" * prediction.truncated or "<i>No word was read.</i>"
    names = [prediction.label] if prediction.labels is None else prediction.labels
    answer = ", ".join(
        f"<bdi>{_escaped(name)}</bdi> ({html.escape(confidence(prediction.probabilities[name]))})"
        for name in names
    )
    figures = ", ".join(
        f"<bdi>{_escaped(word.text)}</bdi>&nbsp;{word.contribution:+.3f}"
        for word in sorted(evidence, key=lambda word: -abs(word.contribution))
    )
    notes = f", by the rule <bdi>{_escaped(prediction.rule)}</bdi>" if prediction.rule else ""
    notes += " <i>(unlike the training texts)</i>" if prediction.unfamiliar else ""
    title = f"Each word's contribution to <bdi>{_escaped(prediction.label)}</bdi>"
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="overflow-wrap:anywhere;margin:.6em 0">'
        f"<b>{answer or 'No label'}</b>{notes}<br><bdi>{text}</bdi>"
        f"{_closed(title, figures) if evidence else ''}</div>"
    )


def predictions_html(predictions: Sequence["Prediction"]) -> str:
    parts = [prediction_html(prediction) for prediction in predictions[:_HELD]]
    if rest := parts[_SHOWN:]:
        parts[_SHOWN:] = [_closed(f"and {len(rest):,} more", "".join(rest))]
    if len(predictions) > _HELD:
        parts.append(f"<p>These are the first {_HELD} of {len(predictions):,}.</p>")
    return "".join(parts)


def _painted(word: "Evidence", strength: float) -> str:
    colour, line = ("86,180,233", "solid") if word.contribution >= 0 else ("230,159,0", "wavy")
    style = f"background:rgba({colour},{0.9 * strength:.2f})"
    if strength >= NOTABLE_STRENGTH:
        style += f";text-decoration:underline {line}"
    return f'<span style="{style}">{_escaped(word.text)}</span>'


def _closed(title: str, content: str) -> str:
    return f"<details><summary>{title}</summary>{content}</details>"


def _escaped(text: str) -> str:
    return html.escape(snippet(text))
