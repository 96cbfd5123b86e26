"""Turns a data file, a word list, flags or a trained run into a draft, and adds one to another."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sana.analysis.suggestions.sheet import SheetRow
from sana.core import events
from sana.core.config import Config
from sana.core.errors import SanaError
from sana.core.run_folder import RunFolder
from sana.corpus.labels import UNLABELLED, label_key, names_in
from sana.corpus.lexicons.categories import Ties, tie_sides
from sana.corpus.lexicons.sources import LISTLESS
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.row import Row
from sana.runs.recipe import Recipe
from sana.serving.model_info import read_info
from sana.workbench.draft import Draft, Listed, Mark, listed_entries
from sana.workbench.settings import CLASS_SETTINGS

# In a given draft, these settings hold what does not by itself name the classes.
_DESCRIPTIONS, _VOTED = "descriptions", "voted"


def given_draft(
    rows: Mapping[int, Row],
    classes: Mapping[str, str] | None = None,
    word_list: WordList | None = None,
    config: Config | None = None,
) -> Draft:
    """Keeps every name as its file spells it."""
    word_list, config = word_list or WordList(), config or Config()
    settings: dict[str, Any] = {k: v for k, v in config.given().items() if k in CLASS_SETTINGS}
    votes = {vote for row in rows.values() if row.votes for vote in row.votes.values()}
    settings[_VOTED] = sorted({name for vote in votes for name in names_in(vote)})
    settings[_DESCRIPTIONS] = word_list.descriptions
    labels = {
        text: Mark(names_in(row.label), row.drawn, row.suggested)
        for text, row in rows.items()
        if row.label != UNLABELLED
    }
    entries = listed_entries(word_list, {})
    return Draft(dict(classes or {}), entries, labels, settings, dict(config.data.renamed))


def news_in(given: Draft, before: Draft) -> Draft:
    """Returns what has been added or changed. The rest would undo the edits made since."""
    patch = before.patch_to(given)
    news = Draft().patched(patch)
    described = {
        name: line for name, line in news.classes.items() if line or name not in before.classes
    }
    return replace(news, classes=described)


def adopted(draft: Draft, news: Draft, has_unlabelled: bool) -> Draft:
    """Adds a given draft to a session's, under the session's names for the classes."""
    renamed = draft.renamed | news.renamed
    today = {label_key(name): name for name in draft.classes}
    today = {label_key(old): today.get(label_key(n), n) for old, n in renamed.items()} | today

    def known(name: str) -> str:
        return today.setdefault(label_key(name), name)

    labels = {
        text: mark._replace(names=tuple(sorted(set(map(known, mark.names)))))
        for text, mark in news.labels.items()
    }
    classes = dict(draft.classes)
    for name, line in news.classes.items():
        classes[known(name)] = line or classes.get(known(name), "")
    settings = dict(news.settings)
    used = {name for mark in labels.values() for name in mark.names}
    used |= set(map(known, settings.pop(_VOTED, ())))
    word_list = news.word_list.renamed(lambda name: today.get(label_key(name), name))
    ties = Ties(sorted({*used, *classes}), {}, [])
    with suppress(SanaError):  # The classes may still be too few.
        ties = tie_sides(sorted(used), word_list, list(classes), has_unlabelled)
    for warning in ties.warnings:
        events.warn(warning)
    classes = dict.fromkeys(ties.classes, "") | classes
    for side, line in settings.pop(_DESCRIPTIONS, {}).items():
        name = ties.class_of_side.get(side) or today.get(label_key(side), "")
        if name in classes:
            classes[name] = classes[name] or line
    for key, value in settings.items():
        if isinstance(value, dict):
            settings[key] = {today.get(label_key(name), name): v for name, v in value.items()}
    entries = _ranked(listed_entries(word_list, ties.class_of_side), list(news.entries), draft)
    return Draft(
        classes, draft.entries | entries, draft.labels | labels, draft.settings | settings, renamed
    )


def run_draft(run: RunFolder, config: Config, with_list: bool) -> Draft:
    """Returns the classes, list and settings of a run's latest version."""
    recipe = Recipe.read(run.record_folder(run.latest()))
    if recipe.source in LISTLESS and recipe.source != "none":
        events.warn(f"The run's lexicon, {recipe.source}, has no entries to edit, and is left out.")
    classes = dict.fromkeys(read_info(run.model(run.latest()))["classes"], "")
    word_list = recipe.word_list if with_list else None
    given = given_draft({}, classes | config.data.descriptions, word_list, config)
    return adopted(Draft(), given, has_unlabelled=False)


def with_run_labels(rows: list[Row], run: RunFolder, multi_label: bool) -> list[Row]:
    """Gives the rows their newest labels, and adds the run's labelled rows that they lack."""
    from sana.runs.label_history import with_learned_labels

    version, given = run.latest(), [SheetRow(row) for row in rows]
    classes = read_info(run.model(version))["classes"]
    merged = with_learned_labels(given, run, version, classes, multi_label)
    return [entry.row for entry in merged]


def _ranked(entries: dict[str, Listed], order: list[str], draft: Draft) -> dict[str, Listed]:
    """New entries go after the draft's, in their own list's order."""
    ranks = {phrase: rank for rank, phrase in enumerate(order, draft.next_rank)}
    ranks |= {phrase: listed.rank for phrase, listed in draft.entries.items()}
    return {phrase: listed._replace(rank=ranks[phrase]) for phrase, listed in entries.items()}
