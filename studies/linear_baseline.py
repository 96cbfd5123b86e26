"""What a practitioner would try first: logistic regression on words and pairs of words."""

import warnings
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from sana.core.config import DataSettings
from sana.corpus.labels import label_key, names_in
from sana.corpus.reading.row import Row
from sana.corpus.words import folded_words
from sana.studies.trials import hold_out

_COSTS = {"tf-idf": 30.0, "naive Bayes": 1.0}
_CHUNK_ROWS = 2000


def linear_scores(
    train: Sequence[Row], texts: Sequence[str], classes: Sequence[str]
) -> dict[str, np.ndarray]:
    """Returns one-against-rest logits, (texts, classes), for each of the two usual weightings."""
    vectorizer = CountVectorizer(analyzer=lambda words: [*words, *map(" ".join, pairwise(words))])
    counts = vectorizer.fit_transform(_words([row.text for row in train]))
    new_counts = vectorizer.transform(_words(texts))
    labels = np.array([[name in names_in(row.label) for name in classes] for row in train])
    is_binary = len(classes) == 2 and isinstance(train[0].label, str)
    tf_idf = TfidfTransformer(sublinear_tf=True).fit(counts)
    weighted, new_weighted = tf_idf.transform(counts), tf_idf.transform(new_counts)
    present, new_present = counts.sign(), new_counts.sign()
    scores = {name: np.zeros((len(texts), len(classes))) for name in _COSTS}
    for column in [1] if is_binary else range(len(classes)):
        positive = labels[:, column]
        if positive.all():
            for logits in scores.values():
                logits[:, column] = 1
            continue
        inside, outside = (
            1 + np.asarray(present[rows].sum(0))[0] for rows in (positive, ~positive)
        )
        ratio = sparse.diags(np.log(inside / inside.sum()) - np.log(outside / outside.sum()))
        inputs = (weighted, new_weighted), (present @ ratio, new_present @ ratio)
        for (name, cost), (known, new) in zip(_COSTS.items(), inputs, strict=True):
            model = LogisticRegression(
                C=cost, tol=0.05, solver="liblinear", dual=True, random_state=0
            )
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                scores[name][:, column] = model.fit(known, positive).decision_function(new)
    return scores


def linear_answers(rows: Sequence[Row], settings: DataSettings, test: Sequence[Row]) -> np.ndarray:
    """Says which test rows are answered rightly by a model that learns all the `rows`.

    Its weighting is the one that does better on a part of them, when that part is held out.
    """
    held_out = _right_by_weighting(*hold_out(rows, settings))
    best = max(held_out, key=lambda weighting: held_out[weighting].sum())
    return _right_by_weighting(rows, test)[best]


def _right_by_weighting(train: Sequence[Row], test: Sequence[Row]) -> dict[str, np.ndarray]:
    classes = sorted({name for row in train for name in names_in(row.label)})
    keys = np.array([label_key(name) for name in classes])
    truths = [set(map(label_key, names_in(row.label))) for row in test]
    right = {}
    for weighting, logits in linear_scores(train, [row.text for row in test], classes).items():
        given = logits > 0 if isinstance(train[0].label, tuple) else logits.argmax(1)[:, None]
        answers = (set(keys[columns]) for columns in given)
        right[weighting] = np.array([a == true for a, true in zip(answers, truths, strict=True)])
    return right


def _words(texts: Sequence[str]) -> list[list[str]]:
    starts = range(0, len(texts), _CHUNK_ROWS)
    return [words for start in starts for words in folded_words(texts[start : start + _CHUNK_ROWS])]
