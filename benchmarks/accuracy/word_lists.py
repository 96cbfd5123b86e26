"""Does a word list help with few rows, and does adapting it? Paired runs with equal epochs."""

import random
from itertools import compress

import numpy as np
from scipy import stats
from sets import Sets

from sana.analysis.evaluation.answers import right_answers
from sana.core.settings import resolve_config
from sana.corpus.dataset import Dataset
from sana.corpus.lexicons.sources import load_word_list
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.words import folded_words
from sana.serving.runtime.live_predictor import LivePredictor
from sana.studies.trials import sample
from sana.training.fitted import Fitted
from sana.training.path import Annotated, adapt, annotate, fit

SETTINGS = {"model.encoder": "gru"}
OTHER_DOMAIN = {"yelp-hat": "imdb-cad", "sst2": "yelp-hat"}
# Each list's arms share its first fit.
ARMS = {
    "none": {"No list": "control"},
    "whole": {"The list, unadapted": "control", "Signed rule": "signed", "Paper's rule": "paper"},
    "half": {"Half the list": "signed"},
    "noisy": {"Half the list, half random words": "signed"},
}
CONTRASTS = [
    ("Signed rule", "No list"),
    ("Signed rule", "The list, unadapted"),
    ("Signed rule", "Paper's rule"),
    ("Half the list, half random words", "Signed rule"),
    ("Half the list, half random words", "Half the list"),
]


def paired_run(sets: Sets, source: str, rows: int, seed: int) -> dict:
    everything, test = sets.split(source)
    tests = [sample(test, 1000), sample(sets.rows(OTHER_DOMAIN[source], "test"), 1000)]
    lists = _lists([row.text for row in everything], seed)
    figures: dict = {}
    for kind, arms in ARMS.items():
        config = resolve_config(overrides=SETTINGS, seed=seed)
        annotated = annotate(Dataset.of(sample(everything, rows, seed)), lists[kind], config)
        first_fit = fit(annotated, config)
        for arm, rule in arms.items():
            config = resolve_config(overrides=SETTINGS | {"adaptation.rule": rule}, seed=seed)
            adapted = adapt(annotated, first_fit, config)
            predictor = LivePredictor(adapted.model)
            figures[arm] = [100 * right_answers(predictor, part).mean() for part in tests]
        if kind == "noisy":
            figures["kept"] = _annotation_left(annotated, adapted, lists["half"])
    return figures


def summary(runs: list[dict]) -> dict[str, dict]:
    """Differences are in points, with 95% intervals over the paired runs."""
    columns = "In domain", "Another domain"
    scores = {name: np.array([run[name] for run in runs]) for name in runs[0]}
    real, planted = scores.pop("kept").mean(0)
    table = {arm: dict(zip(columns, s.mean(0), strict=True)) for arm, s in scores.items()}
    for arm, other in CONTRASTS:
        gaps = scores[arm] - scores[other]
        margins = stats.sem(gaps) * stats.t.ppf(0.975, len(runs) - 1)
        cells = [f"{gap:+.1f} ± {m:.1f}" for gap, m in zip(gaps.mean(0), margins, strict=True)]
        table[f"{arm} − {other}"] = dict(zip(columns, cells, strict=True))
    kept = f"{real:.2f} real, {planted:.2f} random"
    return table | {f"Mean annotation left ({len(runs)} runs)": {columns[0]: kept, columns[1]: ""}}


def _annotation_left(annotated: Annotated, adapted: Fitted, real: WordList) -> list[float]:
    """Returns the mean adapted annotation of the `real` entries' words, and of the others'."""
    rows = list(compress(annotated.data, adapted.history.plan.trained))
    texts = folded_words([row.text for row in rows])
    is_real = np.array([word in real.weights for words in texts for word in words])
    marked = np.concatenate([row.marks["annotation"] for row in rows]) > 0
    left = np.concatenate(adapted.annotations)
    return [float(left[marked & chosen].mean()) for chosen in (is_real, ~is_real)]


def _lists(texts: list[str], seed: int) -> dict[str, WordList]:
    """A random word comes from the domain's vocabulary, and takes the lost entry's side."""
    whole, generator = load_word_list("vader", print), random.Random(seed)
    vocabulary = {word for words in folded_words(texts) for word in words if word.isalpha()}
    entries = generator.sample(sorted(whole.sides), len(whole.sides))
    kept, lost = entries[::2], entries[1::2]
    fillers = generator.sample(sorted(vocabulary - set(entries)), len(lost))
    half = {entry: whole.sides[entry] for entry in kept}
    noisy = half | {word: whole.sides[entry] for word, entry in zip(fillers, lost, strict=True)}
    return {
        "none": WordList(),
        "whole": whole,
        "half": WordList(dict.fromkeys(half, 1.0), half),
        "noisy": WordList(dict.fromkeys(noisy, 1.0), noisy),
    }
