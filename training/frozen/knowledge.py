"""What the user knows about some texts: the classes, the word list, labels and weak labels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sana.core.config import Config
from sana.models.classifier.rules import Rules
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.classification.calibration import Truth
from sana.training.classification.class_shares import given_shares
from sana.training.classification.ngram_fitting import Sides, list_sides
from sana.training.classification.text_rows import Examples, class_weights, label_table
from sana.training.classification.vote_rows import WeakLabels
from sana.training.frozen.described_words import with_described_words
from sana.training.frozen.directions import Entries, class_directions, list_entries, list_weight
from sana.training.frozen.meanings import Meanings, class_meanings
from sana.training.frozen.mixture import least_shares
from sana.training.frozen.solution import Solution
from sana.training.frozen.states import States, unit
from sana.training.plan import Plan

# Eq. 2 counts half where the texts hold this many annotated words a class. A few topic names say
# little about where else to attend.
_HALF_WORDS = 10
_MOST_HITS = 1.5  # Times those of the median entry of the same class.


@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """A fold is the same knowledge with fewer `labelled` texts. A round changes the last three."""

    config: Config
    classes: list[str]
    meanings: Meanings  # Of the classes' names and descriptions.
    other: int | None  # The column of the class that means "none of these".
    multi_label: bool
    class_weights: np.ndarray
    class_shares: np.ndarray  # NaN where the user gave none.
    least_shares: np.ndarray  # NaN but for a class that dominates the unlabelled texts.
    labels: np.ndarray  # (texts, classes)
    weights: np.ndarray  # How many texts each counts as.
    weak_labels: WeakLabels | None
    labelled: np.ndarray  # The texts whose labels may be learned.
    unlabelled: np.ndarray
    texts: np.ndarray  # Those with states that may be learned from, labels aside.
    earlier: Solution | None  # The model that `--from` goes on from.
    entries: Entries  # Those that have a class.
    rules: Rules  # The binding entries.
    sides: Sides  # Those that have none. Only labels can say what they mean.
    annotated_spellings: int
    list_weight: float  # From 0 to 1: how much the list adds to the class names.
    annotation: np.ndarray  # A, by word.
    contrast: float  # lambda
    trust: np.ndarray  # From 0 to 1, for each of `entries`.

    @property
    def names(self) -> np.ndarray:
        """(classes, features): how each class's meaning differs from the others'."""
        return self.meanings.contrasts

    def truth(self, labels: np.ndarray) -> Truth:
        return Truth(labels, self.class_weights, self.multi_label)

    def examples(self, texts: np.ndarray) -> Examples:
        return Examples(texts, self.labels[texts], self.weights[texts])

    @cached_property
    def trusted_annotation(self) -> np.ndarray:
        """A, times the trust of the best entry that each word is in."""
        hits, trust = self.entries.hits, np.full(len(self.annotation), np.nan, np.float32)
        np.fmax.at(trust, hits.words, self.trust[hits.phrases])
        return self.annotation * np.nan_to_num(trust, nan=1)

    @property
    def attention_weight(self) -> float:
        """mu in Eq. 2."""
        breadth = list_breadth(self.annotated_spellings, len(self.names))
        return self.config.supervision.weight * breadth * self.list_weight


def gather(
    states: States,
    model: TextClassifier,
    plan: Plan,
    earlier: Solution | None,
    config: Config,
    meanings: Meanings | None = None,
) -> Knowledge:
    """Collects the model's classes and list, and the marks and labels of the rows in `states`.

    A caller that has the model's `class_meanings` at hand may pass them.
    """
    outline, rows, unlabelled = model.outline, states.words, plan.unlabelled
    known = np.flatnonzero(plan.trained[plan.order])
    texts, labelled = known[states.lengths[known] > 0], known[known >= unlabelled]
    annotation = rows.per_word["annotation"]
    marked = states.places[annotation[states.places] > 0]
    spellings = len(set(rows.tables["folded"][np.unique(rows.per_word["word"][marked])]))
    meanings = with_described_words(meanings or class_meanings(model), outline, states, texts)
    entries = list_entries(outline, states, texts, earlier)
    names, other = meanings.contrasts, outline.other_class
    breadth, pool = list_breadth(spellings, len(names)), texts[texts < unlabelled]
    return Knowledge(
        config=config,
        classes=outline.classes,
        meanings=meanings,
        other=outline.classes.index(other) if other else None,
        multi_label=outline.multi_label,
        class_weights=class_weights(rows.take(labelled), outline.classes, config),
        class_shares=given_shares(config, outline.classes, outline.multi_label),
        least_shares=_least_shares(states, pool, names, entries, breadth),
        labels=label_table(rows, len(outline.classes)),
        weights=rows.per_row["row_weight"].astype(float),
        weak_labels=WeakLabels.of(rows, unlabelled),
        labelled=labelled,
        unlabelled=pool,
        texts=texts,
        earlier=earlier,
        entries=entries,
        rules=model.rules,
        sides=list_sides(outline, rows, without=outline.class_of_side),
        annotated_spellings=spellings,
        list_weight=list_weight(names, entries, breadth),
        annotation=annotation,
        contrast=config.supervision.contrast,
        trust=np.ones(len(entries.phrases), np.float32),
    )


def _least_shares(
    states: States, pool: np.ndarray, names: np.ndarray, entries: Entries, breadth: float
) -> np.ndarray:
    """Hits count the classes fairly only if each class has a few words of its own."""
    if not len(pool) or len(np.unique(entries.classes)) < len(names) or breadth > 0.5:
        return np.full(len(names), np.nan)
    counts = [entries.texts[entries.classes == column] for column in range(len(names))]
    # One common word in a class's list must not pass for a common class.
    hits = np.array([np.minimum(own, _MOST_HITS * np.median(own)).mean() for own in counts])
    votes = entries.votes(1.0, len(names))
    directions = class_directions(names, votes.T @ entries.vectors, votes.sum(0))
    pooled = states.means[pool]
    return least_shares(unit(pooled - pooled.mean(0)) @ directions.T, hits)


def list_breadth(annotated_spellings: int, classes: int) -> float:
    """Returns a figure that is near 0 for a few words a class, and near 1 for a dictionary."""
    return annotated_spellings**2 / (annotated_spellings**2 + (_HALF_WORDS * classes) ** 2)
