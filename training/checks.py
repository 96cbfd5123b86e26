"""What must hold before a classifier trains. It needs no TensorFlow, so preflight calls it too."""

from collections.abc import Collection, Sequence

from sana.core.config import Config
from sana.core.errors import BadInputError, SanaError, nearest, quote, quote_all
from sana.corpus.labels import label_key, named_weights, readable_names
from sana.corpus.lexicons.categories import Ties, tie_sides
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.renaming import Renaming
from sana.corpus.votes import VoteTally
from sana.training.classification.targets import by_class, requested


def checked_classes(
    labels: Sequence[str],
    has_unlabelled: bool,
    word_list: WordList,
    earlier_classes: Sequence[str],
    config: Config,
    source: str = "The data",
    votes: VoteTally | None = None,
) -> Ties:
    """Returns the model's classes.

    Raises if they are too few, if nothing says what they mean, or if a setting names another.
    """
    settings, renaming = config.data, Renaming(config.data.renamed)
    earlier = renaming.names(earlier_classes)
    given = [*settings.classes, *earlier]
    if not (given or labels or word_list.sides or word_list.descriptions):
        given = list(settings.descriptions)
    votes = votes or VoteTally()
    voted = votes.new_classes([*labels, *given], word_list)
    ties = tie_sides([*labels, *voted], word_list, given, has_unlabelled, source, settings)
    votes.require_known(ties.classes)
    _require_renamed(renaming, ties.classes)
    if isinstance(config.training.class_weights, dict):
        named_weights(config.training.class_weights, ties.classes)
    requested(config.export, ties.classes)
    by_class("data.class_shares", settings.class_shares, ties.classes)
    described = class_descriptions(config, word_list, ties)
    listed = {ties.class_of_side.get(side, "") for _, (side, _) in word_list.members()}
    taught = [*labels, *earlier, *listed, *described, *votes.spellings]
    doubts = [
        *votes.warnings(),
        *votes.rare_classes(voted),
        *_unexplained(ties.classes, taught, config),
    ]
    return ties._replace(warnings=[*ties.warnings, *doubts])


def class_descriptions(
    config: Config, word_list: WordList, ties: Ties, earlier_list: WordList | None = None
) -> dict[str, str]:
    """The settings' descriptions come before the list's, unless the `earlier_list` gave them."""
    given: dict = by_class("data.descriptions", config.data.descriptions, ties.classes)
    tied = {
        side: line for side, line in word_list.descriptions.items() if side in ties.class_of_side
    }
    listed = {ties.class_of_side[side]: line for side, line in tied.items()}
    inherited = earlier_list.descriptions.values() if earlier_list else ()
    own = {name: line for name, line in given.items() if line not in inherited}
    return {name: line for name, line in sorted((given | listed | own).items()) if line.strip()}


def descriptions_unread(encoder: str) -> SanaError:
    return BadInputError(
        f"Class descriptions need a pretrained encoder, and {encoder} is none; use the default "
        "preset or --preset fast, or give the classes' names alone."
    )


def _require_renamed(renaming: Renaming, classes: Sequence[str]) -> None:
    known = set(map(label_key, classes))
    for old, new in renaming.table.items():
        if label_key(new) not in known:
            raise BadInputError(
                f"data.renamed renames {quote(old)} to {quote(new)}, and neither is a class; the "
                f"nearest is {quote(nearest(old, classes))}."
            )
    if stale := list(filter(renaming.moves, classes)):
        raise BadInputError(
            f"The rows still have {quote_all(stale)}, which data.renamed renames. In a pipeline of "
            "your own, give the examples and the settings the new names."
        )


def _unexplained(classes: Sequence[str], taught: Collection[str], config: Config) -> list[str]:
    """Warns of classes with nothing that means anything, and raises if all are so."""
    named = [name for name in classes if label_key(name) != label_key(config.data.other_class)]
    known = set(map(label_key, taught))
    readable = readable_names(named)
    empty = [name for name in named if name not in readable and label_key(name) not in known]
    lack = f"{quote_all(empty)}: no label, listed word or description, and the name is a code"
    remedy = "Describe each class with --classes FILE, list words for it, or label some texts."
    if empty == named and known.isdisjoint(map(label_key, classes)):
        raise BadInputError(f"Nothing can be learned, since nothing explains {lack}. {remedy}")
    return [f"Nothing explains {lack}. {remedy}"] if empty else []
