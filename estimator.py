"""SANA as a scikit-learn estimator. TensorFlow is imported at the first fit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted, check_random_state

from sana.core import events
from sana.core.earlier_run import inherited_settings
from sana.core.errors import BadInputError, SanaError, count, quote_all
from sana.core.run_folder import RunFolder
from sana.core.settings import resolve_config
from sana.corpus.dataset import Dataset
from sana.corpus.label_coding import LabelCoding, encode_labels
from sana.corpus.labels import UNLABELLED, Label, names_in
from sana.corpus.lexicons.categories import tie_sides
from sana.corpus.lexicons.list_file import ListSource
from sana.corpus.lexicons.sources import BUILT_IN, load_word_list
from sana.corpus.lexicons.word_list import WordList, word_list_of
from sana.corpus.reading.frames import text_list
from sana.corpus.reading.reader import Row
from sana.corpus.splits import text_key
from sana.runs.model_rows import require_count
from sana.serving.runtime.prediction import Prediction, warn_of_blanks
from sana.training.classification.targets import requested

if TYPE_CHECKING:
    from sana.runs.bundle import Report


class Classifier(ClassifierMixin, BaseEstimator):
    """A text classifier that a word list steers, and that shows the words behind each answer.

    Args:
        lexicon: a built-in name, a path, `{class: [words]}` or `{word: weight}`.
        preset: a name from docs/configuration.md.
        settings: overrides such as `{"training.epochs": 3}`.
        random_state: the seed.
        classes: classes to predict that `y` need not hold.

    >>> clf = Classifier({"pos": ["warm"], "neg": ["dull"]})
    >>> clf.fit(["A warm film.", "A dull film."], ["pos", "neg"]).predict(["So warm."]).tolist()
    ['pos']
    """

    def __init__(
        self,
        lexicon: str | Path | Mapping | None = None,
        preset: str = "default",
        settings: Mapping[str, object] | None = None,
        random_state: int | None = 0,
        classes: Sequence | None = None,
    ):
        self.lexicon = lexicon
        self.preset = preset
        self.settings = settings
        self.random_state = random_state
        self.classes = classes

    def fit(self, X: Iterable[str], y: Any = None) -> "Classifier":
        """Trains on texts and their labels, paired by position. None or NaN means unlabelled."""
        config = resolve_config(self.preset, None, self.settings, self._seed())
        if config.has_pairs:
            raise BadInputError("Classifier only classifies; use sana.train for seq2seq.")
        y = list(y) if isinstance(y, Iterator) else y
        source = self._list_source(y, config.data.classes)
        word_list = (
            source if isinstance(source, WordList) else load_word_list(source, lambda _: None)
        )
        rows, coding = self._rows(X, y, word_list, config.data.classes)
        is_multi_label = config.data.multi_label or coding.form != "one"
        coding = (
            replace(coding, form="lists") if is_multi_label and coding.form == "one" else coding
        )
        config = config.updated({"data.classes": coding.names, "data.multi_label": is_multi_label})
        requested(config.export, coding.names)
        from sana.runs.bundle import Bundle
        from sana.training.classification.thresholds import with_thresholds
        from sana.training.path import adapt, annotate, fit

        annotated = annotate(Dataset.of(rows), source, config)
        fitted = adapt(annotated, fit(annotated, config), config)
        fitted = with_thresholds(fitted, annotated.rows, config.export)
        self._bundle, self._coding = Bundle.of(fitted, annotated, config), coding
        self.classes_, self._labels = coding.classes, _labels_by_text(rows)
        if not self._bundle.data.judged:
            events.warn(
                "Nothing could be measured: that takes two labelled texts in each of two classes."
            )
        return self

    def predict(self, X: Iterable[str]) -> Any:
        """Returns each text's class, or its classes, in the form that `y` had."""
        check_is_fitted(self)
        predictor = self._bundle.predictor
        given = predictor.decision.given(predictor.probabilities(texts := text_list(X)))
        warn_of_blanks(sum(not text.strip() for text in texts))
        return self._coding.decode(self._by_class(given))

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
        answers, truth = self.predict(X), y if hasattr(y, "__len__") else list(y)
        _require_as_many(
            len(answers), np.shape(truth)[0] if hasattr(truth, "shape") else len(truth)
        )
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
            labels, coding = encode_labels(list(y) if isinstance(y, Iterator) else y)
            _require_as_many(len(texts), len(labels))
            if coding.form != "one" and self._coding.form == "one":
                raise BadInputError("y has several labels a text, and the model gives one.")
        from sana.analysis.suggestions.advice import suggestions

        return suggestions(bundle.model, bundle.data, texts, labels, count)

    @property
    def report_(self) -> "Report":
        """The training report: its `html`, and the `validation` metrics."""
        check_is_fitted(self)
        return self._bundle.report()

    def save(self, run: str | Path, *, force: bool = False) -> int:
        """Publishes a version in the folder `run`, as `sana train` does, and returns its number."""
        check_is_fitted(self)
        coding = {"classes": self.classes_.tolist(), "form": self._coding.form}
        return self._bundle.publish(RunFolder(run), force, {"coding": coding})

    @classmethod
    def load(cls, run: str | Path) -> "Classifier":
        """Returns a run's latest model, fitted, with the settings that it was trained with."""
        folder = RunFolder(run)
        settings = inherited_settings(folder.path)
        from sana.runs.bundle import Bundle

        bundle = Bundle.read(folder)
        outline = bundle.model.outline
        usual = {"classes": outline.classes, "form": "lists" if outline.multi_label else "one"}
        coding = bundle.record.get("coding", usual)
        settings.pop("data.classes", None)  # They are text, and a new `y` need not be.
        loaded = cls(random_state=bundle.config.seed, settings=settings)
        loaded._bundle, loaded.classes_ = bundle, np.array(coding["classes"])
        loaded._labels = _labels_by_text(Row(0, a.text, a.true) for a in bundle.data.judged)
        loaded._coding = LabelCoding(loaded.classes_, coding["form"])
        return loaded

    def _list_source(self, y: Any, named: list[str]) -> str | ListSource | WordList:
        if isinstance(lexicon := self.lexicon or "none", Mapping):
            return word_list_of(lexicon)
        if lexicon in BUILT_IN:
            return str(lexicon)
        given = named if self.classes is None else self.classes
        coding = encode_labels([] if y is None else y, given)[1]
        return ListSource(str(lexicon), classes=coding.names)

    def _rows(
        self, X: Iterable[str], y: Any, word_list: WordList, named: list[str]
    ) -> tuple[list[Row], LabelCoding]:
        if isinstance(X, set | frozenset) and y is not None:
            raise BadInputError("A set of texts has no order to pair with labels; give a list.")
        texts, given = text_list(X), list(named if self.classes is None else self.classes)
        y = [None] * len(texts) if y is None else y
        labels, coding = encode_labels(y, given)
        _require_as_many(len(texts), len(labels))
        rows = [Row(n, text, labels[n]) for n, text in enumerate(texts) if text.strip()]
        if blank := len(texts) - len(rows):
            events.warn(f"Skipped {count(blank, 'row')} with a blank text.")
        unlabelled = any(row.label == UNLABELLED for row in rows)
        found = {name for row in rows for name in names_in(row.label)}
        try:
            ties = tie_sides(
                coding.names if unlabelled else sorted(found),
                word_list,
                coding.names * bool(given and unlabelled),
                unlabelled,
                "y",
            )
        except SanaError:
            raise BadInputError(
                f"y has {len(found)} class ({quote_all(found)}); give at least two classes, or "
                "name those of unlabelled texts with `classes` or a lexicon of {class: [words]}."
            ) from None
        # A class that only the list names keeps the type of its key.
        keys = {str(key): key for key in self.lexicon} if isinstance(self.lexicon, Mapping) else {}
        added = [keys.get(name, name) for name in ties.classes if name not in coding.names]
        if added and coding.form != "matrix":
            coding = encode_labels(y, [*given, *added])[1]
        return rows, coding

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


def _require_as_many(texts: int, labels: int) -> None:
    if texts != labels:
        raise BadInputError(
            f"There are {count(texts, 'text')} and {count(labels, 'label')}; give one label for "
            "each text."
        )
