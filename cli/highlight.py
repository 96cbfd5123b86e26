"""Predictions in a terminal: blue words push toward the label, and orange ones against it."""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from sana.core.errors import printable
from sana.corpus.reading.reader import Row
from sana.serving.prediction import Evidence, Prediction

# From weak to strong. Blue and orange stay apart for colour-blind readers.
_TOWARD = ("black on color(195)", "black on color(153)", "bold black on color(75)")
_AGAINST = ("black on color(230)", "black on color(222)", "bold black on color(208)")
_LEVELS = (0.1, 0.3, 0.6)


def strongest_words(prediction: Prediction, sign: int = 1, limit: int = 5) -> list[Evidence]:
    floor = _LEVELS[0] * _largest(prediction)
    words = [word for word in prediction.evidence if sign * word.contribution > floor]
    return sorted(words, key=lambda word: -abs(word.contribution))[:limit]


def print_predictions(answers: Iterable[tuple[Row, Prediction]]) -> None:
    console = Console(soft_wrap=True, highlight=False)
    for row, prediction in answers:
        line = Text("" if row.id is None else f"{printable(row.id)}  ")
        line.append(printable(prediction.label), "bold")
        line.append(f" {prediction.probabilities[prediction.label]:.1%}  ")
        console.print(line + _coloured(row.text, prediction))
        for title, sign in (("for", 1), ("against", -1)):
            if words := strongest_words(prediction, sign):
                listed = ", ".join(f"{word.text} {word.contribution:+.2f}" for word in words)
                console.print(Text(f"  {title}: {listed}", "dim"))


def _coloured(text: str, prediction: Prediction) -> Text:
    read = text[: prediction.evidence[-1].end] if prediction.truncated else text
    coloured, largest = Text(printable(read)), _largest(prediction)
    for word in prediction.evidence:
        if level := sum(abs(word.contribution) > share * largest for share in _LEVELS):
            styles = _TOWARD if word.contribution > 0 else _AGAINST
            coloured.stylize(styles[level - 1], word.start, word.end)
    if prediction.truncated:
        coloured.append(f" [truncated after {len(prediction.evidence):,} words]", "dim")
    return coloured


def _largest(prediction: Prediction) -> float:
    return max((abs(word.contribution) for word in prediction.evidence), default=0)
