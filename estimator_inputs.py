"""Turns the estimator's parameters, and what `fit` is given, into rows, classes and a list."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from sana.core import events
from sana.core.config import Config
from sana.core.errors import BadInputError, count, quote_all
from sana.corpus.class_file import Classes, read_classes
from sana.corpus.class_settings import settle_classes
from sana.corpus.label_coding import LabelCoding, encode_labels
from sana.corpus.labels import UNLABELLED, names_in
from sana.corpus.lexicons.categories import TooFewClassesError, class_names_in, tie_sides
from sana.corpus.lexicons.list_file import ListSource
from sana.corpus.lexicons.sources import BUILT_IN, load_word_list
from sana.corpus.lexicons.word_list import WordList, word_list_of
from sana.corpus.reading.frames import text_list
from sana.corpus.reading.picks import pick_fields
from sana.corpus.reading.row import Row
from sana.corpus.reading.table import CellError
from sana.corpus.renamed_coding import encode_renamed
from sana.corpus.renaming import Renaming
from sana.corpus.side_values import SideValues
from sana.corpus.votes import VoteTally
from sana.label_numbers import NamedNumbers, is_numbered, names_behind
from sana.training.classification.targets import requested

Lexicon = str | Path | Mapping | list[Mapping] | WordList | None


class Given(NamedTuple):
    """The arguments of `Classifier.fit`."""

    X: Iterable[str]
    y: Any
    sample_weight: Any
    weak_labels: Any
    picked: Iterable | None


class Inputs(NamedTuple):
    rows: list[Row]
    coding: LabelCoding  # Gives answers in the form that `y` had.
    source: str | ListSource | WordList
    config: Config  # With the classes filled in.


def read_inputs(
    arguments: Given, lexicon: Lexicon, classes: Classes | None, config: Config
) -> Inputs:
    """Raises on any mistake in them, before TensorFlow is imported."""
    X, y, sample_weight, weak_labels, picked = arguments
    y = list(y) if isinstance(y, Iterator) else y
    if isinstance(X, set | frozenset) and y is not None:
        raise BadInputError("A set of texts has no order to pair with labels; give a list.")
    texts = text_list(X)
    y = [None] * len(texts) if y is None else y
    require_as_many(len(texts), len(encode_labels(y)[0]))
    sides = SideValues(y, sample_weight, weak_labels, config.data.multi_label)
    picks = None if picked is None else sides.kept(_one_each(list(picked), len(texts)))
    texts, y = sides.kept(texts), sides.kept(y)

    given, described = _given_classes(lexicon, classes, config, y)
    config, renames = settle_classes(config, config, described, {}, {})
    renaming = Renaming(config.data.renamed)
    numbers = _named_numbers(lexicon, texts, y, given)
    beside = sides.rows(numbers or encode_labels(y, given)[1])
    if numbers:
        y, given = numbers.named(encode_labels(y)[0]), numbers.names
    source = _list_source(lexicon, y, given)
    word_list = _word_list(source)

    votes = VoteTally.of(map(renaming.row, beside), "weak_labels row")
    known = encode_renamed(y, renaming, given)[1]
    steering = renaming.word_list(word_list)
    new_classes = votes.new_classes(known.names, steering)
    voted = sides.typed(new_classes, known.classes.tolist())
    rows, coding = _rows(lexicon, texts, y, steering, given, voted, config)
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
    coding = replace(coding, form="lists") if is_multi_label and coding.form == "one" else coding
    config = config.updated({"data.classes": coding.names, "data.multi_label": is_multi_label})
    requested(config.export, coding.names)
    return Inputs(rows, coding, source, config)


def require_as_many(texts: int, labels: int) -> None:
    if texts != labels:
        raise BadInputError(
            f"There are {count(texts, 'text')} and {count(labels, 'label')}; give one label for "
            "each text."
        )


def _given_classes(
    lexicon: Lexicon, classes: Classes | None, config: Config, y: Any
) -> tuple[list, dict[str, str]]:
    """Returns the classes, which need not be text, and any descriptions of them."""
    if classes is None:
        has_list = len(lexicon) if isinstance(lexicon, Sized) else lexicon
        is_all = not has_list and not encode_labels(y)[1].names
        return list(config.data.classes or (config.data.descriptions if is_all else ())), {}
    if isinstance(classes, str | PathLike):
        return list(described := read_classes(classes)), described
    is_described = isinstance(classes, Mapping)
    return list(classes), read_classes(classes) if is_described else {}


def _list_source(lexicon: Lexicon, y: Any, given: list) -> str | ListSource | WordList:
    is_records = isinstance(lexicon, list) and all(isinstance(r, Mapping) for r in lexicon)
    if not (is_records or isinstance(lexicon, str | PathLike | Mapping | WordList | None)):
        raise BadInputError(
            f"The lexicon is a {type(lexicon).__name__}; give a path, {{word: weight}} or "
            '{class: [words]}, as table.groupby("category")["word"].apply(list).to_dict() does.'
        )
    if isinstance(named := lexicon or "none", WordList):
        return named
    if isinstance(named, Mapping | list):
        return word_list_of(named)
    if named in BUILT_IN:
        return str(named)
    return ListSource(str(named), classes=encode_labels(y, given)[1].names)


def _named_numbers(lexicon: Lexicon, texts: list[str], y: Any, given: list) -> NamedNumbers | None:
    """Returns the coding of a `y` whose numbers stand for named classes."""
    labels, coding = encode_labels(y)
    if not is_numbered(labels, coding):
        return None
    word_list = _word_list(_list_source(lexicon, [] if given else y, given))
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
    lexicon: Lexicon,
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
    keys = {str(key): key for key in lexicon} if isinstance(lexicon, Mapping) else {}
    added = [keys.get(name, name) for name in ties.classes if name not in coding.names]
    if added and coding.form != "matrix":
        coding = encode_renamed(y, renaming, [*given, *voted, *added])[1]
    return rows, coding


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
