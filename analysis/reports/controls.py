"""Whether the word list and the counterfactual test helped, each against a model without it."""

from collections.abc import Mapping, Sequence

import numpy as np

from sana.analysis.evaluation.answers import Answer
from sana.analysis.evaluation.intervals import paired_rows
from sana.corpus.labels import names_in
from sana.corpus.splits import text_key

Gain = dict[str, float]  # In accuracy: its `mean`, and the `low` and `high` ends of its interval.


def control_gains(
    arrays: Mapping[str, Sequence[np.ndarray]], judged: Sequence[Answer], classes: Sequence[str]
) -> dict[str, Gain]:
    """Returns the gain from the "list" and from the "adaptation", where training measured it.

    `arrays` is a history's. A control there is the judged rows' probabilities with and without.
    """
    controls = {
        part: arrays[key] for part in ("list", "adaptation") if (key := f"control-{part}") in arrays
    }
    if not (controls and judged):
        return {}
    # Copies of a text are one piece of evidence, not several.
    distinct = list({(text_key(a.text), a.true): row for row, a in enumerate(judged)}.values())

    def right(probabilities: np.ndarray) -> np.ndarray:
        if isinstance(judged[0].true, tuple):
            given = probabilities >= 0.5  # The model's own thresholds would favour it.
        else:
            given = np.arange(len(classes)) == probabilities.argmax(1)[:, None]
        answers = ({classes[column] for column in np.flatnonzero(row)} for row in given)
        is_right = [
            found == set(names_in(a.true)) for found, a in zip(answers, judged, strict=True)
        ]
        return np.array(is_right)[distinct]

    return {part: paired_rows(*map(right, pair)) for part, pair in controls.items()}
