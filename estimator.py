"""SANA as a scikit-learn estimator. TensorFlow is imported at the first fit."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import compress, cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted, check_random_state

from sana.core import events
from sana.core.earlier_run import inherited_settings
from sana.core.errors import BadInputError
from sana.core.migrations import let_pickle_find_moved_classes
from sana.core.run_folder import RunFolder
from sana.core.settings import resolve_config
from sana.corpus.class_file import Classes
from sana.corpus.dataset import Dataset
from sana.corpus.label_coding import LabelCoding
from sana.corpus.labels import UNLABELLED, Label, names_in
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.frames import text_list
from sana.corpus.reading.row import Row
from sana.corpus.renamed_coding import encode_renamed
from sana.corpus.renaming import Renaming
from sana.corpus.splits import text_key
from sana.estimator_inputs import Given, Lexicon, read_inputs, require_as_many
from sana.label_numbers import NamedNumbers
from sana.runs.model_rows import require_count
from sana.serving.runtime.prediction import Prediction, warn_of_blanks

if TYPE_CHECKING:
    from sana.runs.bundle import Report

let_pickle_find_moved_classes()


class Classifier(ClassifierMixin, BaseEstimator):
    """A text classifier that a word list steers, and that shows the words behind each answer.

    Args:
        lexicon: a built-in name, a path, `{class: [words]}`, `{word: weight}` or a list of records.
        preset: a name from docs/configuration.md.
        settings: overrides such as `{"training.epochs": 3}`.
        random_state: the seed.
        classes: classes to predict that `y` need not hold, or the names behind 0, 1, 2. It may
            be `{class: description}`, or the path of a file of those.

    >>> clf = Classifier({"pos": ["warm"], "neg": ["dull"]})
    >>> clf.fit(["A warm film.", "A dull film."], ["pos", "neg"]).predict(["So warm."]).tolist()
    ['pos']
    """

    def __init__(
        self,
        lexicon: Lexicon = None,
        preset: str = "default",
        settings: Mapping[str, object] | None = None,
        random_state: int | None = 0,
        classes: Classes | None = None,
    ):
        self.lexicon = lexicon
        self.preset = preset
        self.settings = settings
        self.random_state = random_state
        self.classes = classes

    def fit(
        self,
        X: Iterable[str],
        y: Any = None,
        sample_weight: Any = None,
        weak_labels: Any = None,
        *,
        picked: Iterable | None = None,
    ) -> "Classifier":
        """Trains on texts and their labels, paired by position. None or NaN means unlabelled.

        A text counts as `sample_weight` texts, and not at all for 0. `weak_labels` has a row for
        each text and a column for each source of guesses, with None for no answer.
        `picked` has what `suggest` said of each text, or None. Suggested texts are not judged.
        """
        config = resolve_config(self.preset, None, self.settings, self._seed())
        if config.has_pairs:
            raise BadInputError("Classifier only classifies; use sana.train for seq2seq.")
        given = Given(X, y, sample_weight, weak_labels, picked)
        rows, coding, source, config = read_inputs(given, self.lexicon, self.classes, config)
        from sana.runs.bundle import Bundle
        from sana.training.classification.thresholds import with_thresholds
        from sana.training.path import adapt, annotate, fit

        # A loaded run's list may just not fit these texts.
        is_inherited = isinstance(self.lexicon, WordList)
        annotated = annotate(Dataset.of(rows), source, config, strict=not is_inherited)
        fitted = adapt(annotated, fit(annotated, config), config)
        fitted = with_thresholds(fitted, annotated.rows, config.export)
        self._bundle, self._coding = Bundle.of(fitted, annotated, config, source), coding
        self.classes_, self._labels = coding.classes, _labels_by_text(rows)
        if not self._bundle.data.judged:
            events.warn(
                "Nothing could be measured: that takes two labelled texts in each of two classes."
            )
        return self

    def predict(self, X: Iterable[str]) -> Any:
        """Returns each text's class, or its classes, in the form that `y` had."""
        check_is_fitted(self)
        return self._coding.decode(self._answers(X))

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """Returns (texts, classes), in the order of `classes_`."""
        check_is_fitted(self)
        found = self._by_class(self._bundle.predictor.probabilities(X)).astype(float)
        return found / found.sum(1, keepdims=True) if self._coding.form == "one" else found

    def decision_function(self, X: Iterable[str]) -> np.ndarray:
        """Returns the logits. With two classes, it returns the second's less the first's."""
        check_is_fitted(self)
        logits = self._by_class(self._bundle.predictor.logits(X)).astype(float)
        is_binary = self._coding.form == "one" and len(self.classes_) == 2
        return logits[:, 1] - logits[:, 0] if is_binary else logits

    def score(self, X: Iterable[str], y: Any, sample_weight: Any = None) -> float:
        """Returns the accuracy. With several labels, a text is right when all of them are."""
        check_is_fitted(self)
        table, truth = self._answers(X), y if hasattr(y, "__len__") else list(y)
        answers, renaming = self._coding.decode(table), self._renaming
        require_as_many(len(answers), np.shape(truth)[0] if hasattr(truth, "shape") else len(truth))
        if renaming and not isinstance(self._coding, NamedNumbers):
            pairs = zip(table, encode_renamed(truth, renaming)[0], strict=True)
            names = self._coding.names
            right = [set(compress(names, given)) == set(names_in(true)) for given, true in pairs]
            return float(np.average(right, weights=sample_weight))
        if self._coding.form == "lists":
            right = [set(given) == set(true) for given, true in zip(answers, truth, strict=True)]
            return float(np.average(right, weights=sample_weight))
        return float(accuracy_score(truth, answers, sample_weight=sample_weight))

    def explain(self, X: Iterable[str]) -> list[Prediction]:
        """Returns a prediction with evidence for each text. Its class names are strings."""
        check_is_fitted(self)
        return self._bundle.predictor.predict(X)

    def suggest(self, X: Iterable[str], count: int = 20, *, y: Any = None) -> dict[str, Any]:
        """Returns texts to label, labels that look wrong, and words to add or drop.

        It is what `sana suggest --json` prints, and `row` is a position in `X`. Without `y`, a text
        has the label that it had in `fit`, if any.
        """
        check_is_fitted(self)
        require_count(count)
        texts, bundle = text_list(X), self._bundle
        if y is None:
            # A text that was given several times takes its labels in their order.
            turns = {key: cycle(given) for key, given in self._labels.items()}
            labels = [next(turns.get(text_key(text), iter([UNLABELLED]))) for text in texts]
        else:
            labels, coding = encode_renamed(
                list(y) if isinstance(y, Iterator) else y, self._renaming
            )
            require_as_many(len(texts), len(labels))
            if isinstance(self._coding, NamedNumbers):
                labels = self._coding.named(labels)
            if coding.form != "one" and self._coding.form == "one":
                raise BadInputError("y has several labels a text, and the model gives one.")
        from sana.analysis.suggestions.advice import suggestions

        return suggestions(bundle.model, bundle.known_of(texts), texts, labels, count)

    @property
    def report_(self) -> "Report":
        """The training report: its `html`, and the `validation` metrics."""
        check_is_fitted(self)
        return self._bundle.report()

    def save(self, run: str | Path, *, force: bool = False) -> int:
        """Publishes a version in the folder `run`, as `sana train` does, and returns its number."""
        check_is_fitted(self)
        coding = {"classes": self.classes_.tolist(), "form": self._coding.form}
        if isinstance(self._coding, NamedNumbers):
            coding["names"] = self._coding.names
        return self._bundle.publish(RunFolder(run), force, {"coding": coding})

    @classmethod
    def load(cls, run: str | Path) -> "Classifier":
        """Returns a run's latest model, fitted, with the list and settings that trained it."""
        folder = RunFolder(run)
        version = folder.latest()  # Once: another process may publish meanwhile.
        settings = inherited_settings(folder.path, version)
        from sana.runs.bundle import Bundle

        bundle = Bundle.read(folder, version)
        outline = bundle.model.outline
        usual = {"classes": outline.classes, "form": "lists" if outline.multi_label else "one"}
        coding = bundle.record.get("coding", usual)
        settings.pop("data.classes", None)  # They are text, and a new `y` need not be.
        seed, names = bundle.config.seed, coding.get("names")
        classes = names or (coding["classes"] if outline.descriptions else None)
        loaded = cls(bundle.lexicon, settings=settings, random_state=seed, classes=classes)
        loaded._bundle, loaded.classes_ = bundle, np.array(coding["classes"])
        loaded._labels = _labels_by_text(Row(0, a.text, a.true) for a in bundle.data.judged)
        for label, keys in bundle.data.labels.items():
            loaded._labels |= {key: [label] for key in keys - loaded._labels.keys()}
        loaded._coding = (
            NamedNumbers(loaded.classes_, coding["form"], names)
            if names
            else LabelCoding(loaded.classes_, coding["form"])
        )
        return loaded

    @property
    def _renaming(self) -> Renaming:
        return Renaming(self._bundle.model.outline.renamed)

    def _answers(self, X: Iterable[str]) -> np.ndarray:
        """Returns (texts, classes), True for each class that is given."""
        predictor = self._bundle.predictor
        given = predictor.decision.given(predictor.probabilities(texts := text_list(X)))
        warn_of_blanks(sum(not text.strip() for text in texts))
        return self._by_class(given)

    def _by_class(self, values: np.ndarray) -> np.ndarray:
        """Puts the model's columns, which are sorted as text, in the order of `classes_`."""
        columns = {name: index for index, name in enumerate(self._bundle.model.outline.classes)}
        return values[..., [columns[name] for name in self._coding.names]]

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _more_tags(self) -> dict[str, object]:
        return {"X_types": ["string"], "multilabel": True, "requires_y": False}

    def __sklearn_tags__(self) -> Any:
        """Gives the same tags to scikit-learn 1.6 and later."""
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.classifier_tags.multi_label = True
        tags.input_tags.two_d_array = tags.target_tags.required = False
        return tags


def _labels_by_text(rows: Iterable[Row]) -> dict[int, list[Label]]:
    labels: dict[int, list[Label]] = {}
    for row in rows:
        labels.setdefault(text_key(row.text), []).append(row.label)
    return labels
