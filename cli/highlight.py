"""Predictions in a terminal: blue words push toward the label, and orange ones against it."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from sana.core.errors import printable
from sana.core.wording import confidence
from sana.corpus.reading.row import Row
from sana.serving.runtime.prediction import Evidence, Prediction
from sana.serving.runtime.translation import Translation

# From weak to strong. Blue and orange stay apart for colour-blind readers.
_TOWARD = ("black on color(195)", "black on color(153)", "bold black on color(75)")
_AGAINST = ("black on color(230)", "black on color(222)", "bold black on color(208)")
_LEVELS = (0.1, 0.3, 0.6)


def strongest_words(
    prediction: Prediction, label: str | None = None, sign: int = 1, limit: int = 5
) -> list[tuple[Evidence, float]]:
    shares = _shares(prediction, label or prediction.label)
    floor = _LEVELS[0] * max(map(abs, shares), default=0)
    words = zip(prediction.evidence, shares, strict=True)
    return sorted((w for w in words if sign * w[1] > floor), key=lambda w: -abs(w[1]))[:limit]


def print_predictions(answers: Iterable[tuple[Row, Prediction]]) -> None:
    """The answer comes first, and then any other class that the evidence covers."""
    console = Console(soft_wrap=True, highlight=False)
    for row, prediction in answers:
        given = [prediction.label] if prediction.labels is None else prediction.labels
        covered = [name for word in prediction.evidence[:1] for name in word.contributions or ()]
        for label in dict.fromkeys([*(given or [prediction.label]), *covered]):
            line = Text("" if row.id is None else f"{printable(row.id)}  ")
            line.append("unsure: " if prediction.abstained and label in given else "")
            line.append("" if label in given else "not ")
            line.append(printable(label), "bold")
            line.append(f" {confidence(prediction.probabilities[label])}  ")
            console.print(line + _coloured(row.text, prediction, label))
            if prediction.rule and label == prediction.label:
                console.print(Text(f"  rule: {printable(prediction.rule)}", "dim"))
            for title, sign in (("for", 1), ("against", -1)):
                if words := strongest_words(prediction, label, sign):
                    listed = ", ".join(f"{word.text} {share:+.2f}" for word, share in words)
                    console.print(Text(f"  {title}: {listed}", "dim"))


def print_translations(answers: Iterable[tuple[Row, Translation]]) -> None:
    """A terminal also gets the source word that each word attended to most. A pipe gets one line
    for each text."""
    console = Console(soft_wrap=True, highlight=False)
    for row, found in answers:
        line = Text("" if row.id is None else f"{printable(row.id)}  ")
        line.append(printable(found.output), "bold")
        console.print(line.append(" [truncated]" * found.truncated, "dim"))
        if console.is_terminal and found.alignment:
            attended = (found.source_words[shares.index(max(shares))] for shares in found.alignment)
            links = (
                f"{a.text}←{b.text}" for a, b in zip(found.output_words, attended, strict=True)
            )
            console.print(Text(printable(f"  {'  '.join(links)}"), "dim"))


def _coloured(text: str, prediction: Prediction, label: str) -> Text:
    read = text[: prediction.evidence[-1].end] if prediction.truncated else text
    coloured, shares = Text(printable(read)), _shares(prediction, label)
    largest = max(map(abs, shares), default=0)
    for word, share in zip(prediction.evidence, shares, strict=True):
        if level := sum(abs(share) > part * largest for part in _LEVELS):
            coloured.stylize((_TOWARD if share > 0 else _AGAINST)[level - 1], word.start, word.end)
    if prediction.blank:
        coloured.append("[blank: no word was read]", "dim")
    elif prediction.unfamiliar:
        coloured.append(" [unlike the training texts]", "dim")
    if prediction.truncated:
        coloured.append(f" [truncated after {len(prediction.evidence):,} words]", "dim")
    return coloured


def _shares(prediction: Prediction, label: str) -> list[float]:
    return [(w.contributions or {}).get(label, w.contribution) for w in prediction.evidence]
