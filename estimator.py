"""SANA as a scikit-learn estimator. TensorFlow is imported at the first fit."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from itertools import compress, cycle
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted, check_random_state

from sana.core import events
from sana.core.config import Config
from sana.core.earlier_run import inherited_settings
from sana.core.errors import BadInputError, count, quote_all
from sana.core.migrations import let_pickle_find_moved_classes
from sana.core.run_folder import RunFolder
from sana.core.settings import resolve_config
from sana.corpus.class_file import Classes, read_classes
from sana.corpus.class_settings import settle_classes
from sana.corpus.dataset import Dataset
from sana.corpus.label_coding import LabelCoding, encode_labels
from sana.corpus.labels import UNLABELLED, Label, names_in
from sana.corpus.lexicons.categories import TooFewClassesError, class_names_in, tie_sides
from sana.corpus.lexicons.list_file import ListSource
from sana.corpus.lexicons.sources import BUILT_IN, load_word_list
from sana.corpus.lexicons.word_list import WordList, word_list_of
from sana.corpus.reading.frames import text_list
from sana.corpus.reading.picks import pick_fields
from sana.corpus.reading.reader import Row
from sana.corpus.reading.table import CellError
from sana.corpus.renamed_coding import encode_renamed
from sana.corpus.renaming import Renaming
from sana.corpus.side_values import SideValues
from sana.corpus.splits import text_key
from sana.corpus.votes import VoteTally
from sana.label_numbers import NamedNumbers, is_numbered, names_behind
from sana.runs.model_rows import require_count
from sana.serving.runtime.prediction import Prediction, warn_of_blanks
from sana.training.classification.targets import requested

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
        lexicon: str | Path | Mapping | list[Mapping] | WordList | None = None,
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
        y = list(y) if isinstance(y, Iterator) else y
        if isinstance(X, set | frozenset) and y is not None:
            raise BadInputError("A set of texts has no order to pair with labels; give a list.")
        texts = text_list(X)
        y = [None] * len(texts) if y is None else y
        _require_as_many(len(texts), len(encode_labels(y)[0]))
        sides = SideValues(y, sample_weight, weak_labels, config.data.multi_label)
        picks = None if picked is None else sides.kept(_one_each(list(picked), len(texts)))
        texts, y = sides.kept(texts), sides.kept(y)
        given, described = self._given_classes(config, y)
        config, renames = settle_classes(config, config, described, {}, {})
        renaming = Renaming(config.data.renamed)
        numbers = self._named_numbers(texts, y, given)
        beside = sides.rows(numbers or encode_labels(y, given)[1])
        if numbers:
            y, given = numbers.named(encode_labels(y)[0]), numbers.names
        source = self._list_source(y, given)
        word_list = _word_list(source)
        votes = VoteTally.of(map(renaming.row, beside), "weak_labels row")
        known = encode_renamed(y, renaming, given)[1]
        steering = renaming.word_list(word_list)
        new_classes = votes.new_classes(known.names, steering)
        voted = sides.typed(new_classes, known.classes.tolist())
        rows, coding = self._rows(texts, y, steering, given, voted, config)
        rows = [renaming.row(row.with_extras(beside[row.line].extras())) for row in rows]
        votes.require_known(coding.names)
        for warning in votes.rare_classes(new_classes):
            events.warn(warning)
        if renaming:
            named = [*encode_labels(y, given)[1].names, *VoteTally.of(beside).spellings]
            renames.check_fit([*named, *class_names_in(word_list)])
        rows = rows if picks is None else _with_picks(rows, picks)
        coding = numbers.renamed(renaming) if numbers else coding
        is_multi_label = sides.multi_label or coding.form != "one"
        coding = (
            replace(coding, form="lists") if is_multi_label and coding.form == "one" else coding
        )
        config = config.updated({"data.classes": coding.names, "data.multi_label": is_multi_label})
        requested(config.export, coding.names)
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
        _require_as_many(
            len(answers), np.shape(truth)[0] if hasattr(truth, "shape") else len(truth)
        )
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
            _require_as_many(len(texts), len(labels))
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

    def _given_classes(self, config: Config, y: Any) -> tuple[list, dict[str, str]]:
        """Returns the classes, which need not be text, and any descriptions of them."""
        if self.classes is None:
            has_list = len(self.lexicon) if isinstance(self.lexicon, Sized) else self.lexicon
            is_all = not has_list and not encode_labels(y)[1].names
            return list(config.data.classes or (config.data.descriptions if is_all else ())), {}
        if isinstance(self.classes, str | PathLike):
            return list(described := read_classes(self.classes)), described
        is_described = isinstance(self.classes, Mapping)
        return list(self.classes), read_classes(self.classes) if is_described else {}

    def _list_source(self, y: Any, given: list) -> str | ListSource | WordList:
        is_records = isinstance(self.lexicon, list) and all(
            isinstance(r, Mapping) for r in self.lexicon
        )
        if not (is_records or isinstance(self.lexicon, str | PathLike | Mapping | WordList | None)):
            raise BadInputError(
                f"The lexicon is a {type(self.lexicon).__name__}; give a path, {{word: weight}} or "
                '{class: [words]}, as table.groupby("category")["word"].apply(list).to_dict() does.'
            )
        if isinstance(lexicon := self.lexicon or "none", WordList):
            return lexicon
        if isinstance(lexicon, Mapping | list):
            return word_list_of(lexicon)
        if lexicon in BUILT_IN:
            return str(lexicon)
        return ListSource(str(lexicon), classes=encode_labels(y, given)[1].names)

    def _named_numbers(self, texts: list[str], y: Any, given: list) -> NamedNumbers | None:
        """Returns the coding of a `y` whose numbers stand for named classes."""
        labels, coding = encode_labels(y)
        if not is_numbered(labels, coding):
            return None
        word_list = _word_list(self._list_source([] if given else y, given))
        rows = list(zip(texts, labels, strict=True))
        if names := names_behind(len(coding.classes), given, word_list, rows):
            events.note(f"y's numbers, from 0, stand for {quote_all(names)}.")
            return NamedNumbers(coding.classes, coding.form, names)
        if not given and any(side == "-" for side, _ in word_list.sides.values()):
            events.warn(
                "y holds numbers, so only the labels say which class each sign of the list is "
                'for. If 0 is negative and 1 is positive, give classes=["negative", "positive"].'
            )
        return None

    def _rows(
        self,
        texts: list[str],
        y: Any,
        word_list: WordList,
        given: list,
        voted: list,
        config: Config,
    ) -> tuple[list[Row], LabelCoding]:
        renaming = Renaming(config.data.renamed)
        labels, coding = encode_renamed(y, renaming, [*given, *voted])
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
                config.data,
            )
        except TooFewClassesError:
            raise BadInputError(
                f"y has {len(found)} class ({quote_all(found)}); give at least two classes, or "
                "name those of unlabelled texts with `classes` or a lexicon of {class: [words]}."
            ) from None
        # A class that only the list names keeps the type of its key.
        keys = {str(key): key for key in self.lexicon} if isinstance(self.lexicon, Mapping) else {}
        added = [keys.get(name, name) for name in ties.classes if name not in coding.names]
        if added and coding.form != "matrix":
            coding = encode_renamed(y, renaming, [*given, *voted, *added])[1]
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


def _word_list(source: str | ListSource | WordList) -> WordList:
    return source if isinstance(source, WordList) else load_word_list(source, lambda _: None)


def _one_each(picked: list, texts: int) -> list:
    if len(picked) != texts:
        raise BadInputError(
            f"picked has {len(picked):,} values; give one for each of {texts:,} texts."
        )
    return picked


def _with_picks(rows: list[Row], picked: list) -> list[Row]:
    try:
        return [row._replace(**pick_fields(picked[row.line])) for row in rows]
    except CellError as error:
        raise BadInputError(f"A value of picked {error}") from None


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
