"""The edits that a person can make. Each turns one draft into the next, and touches nothing."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from sana.core.config import MAX_DESCRIPTION, Config
from sana.core.errors import SanaError, count, nearest, printable, quote, quote_all
from sana.corpus.class_settings import renamed_config
from sana.corpus.labels import label_key
from sana.corpus.lexicons.patterns import is_expression
from sana.corpus.lexicons.word_list import IGNORE, SIGNS
from sana.corpus.reading.limits import MAX_CLASSES, MAX_LABEL_CHARACTERS
from sana.corpus.renaming import Renaming
from sana.workbench.draft import Draft, Listed, Mark, Patch, Side
from sana.workbench.errors import ConflictError
from sana.workbench.settings import CLASS_SETTINGS
from sana.workbench.texts import Texts

Name = Annotated[str, Field(max_length=MAX_LABEL_CHARACTERS)]
Description = Annotated[str, Field(max_length=MAX_DESCRIPTION)]
Phrase = Annotated[str, Field(max_length=2100)]
Edited = tuple[Draft, str]  # With a line that says what was done.
_MAX_SKIPPED_DRAWS = 200


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Edit(Request):
    # The sender's own name for it. An edit that is sent twice is made once.
    key: str | None = Field(default=None, max_length=100)


class LabelTexts(Edit):
    kind: Literal["label"]
    ids: list[int] = Field(min_length=1)
    labels: list[Name] | None
    drawn: bool = False

    def apply(self, draft: Draft, texts: Texts) -> Edited:
        texts.require(self.ids)
        ids, names = texts.with_copies(self.ids), self._names(draft, texts)
        copies = len(ids) - len(set(self.ids))
        what = count(len(set(self.ids)), "text") + f" and {copies:,} the same" * bool(copies)
        if names is None:
            return draft.patched(Patch(labels=dict.fromkeys(ids))), f"Cleared the label of {what}"
        if self.drawn:
            self._require_drawn(draft, texts)

        def mark(old: Mark | None) -> Mark:
            new = (old or Mark(names, suggested=True))._replace(names=names)
            new = new._replace(confirmed=bool(old and old.names == names))
            return new._replace(drawn=True, suggested=False) if self.drawn else new

        labels: dict[int, Mark | None] = {text: mark(draft.labels.get(text)) for text in ids}
        how = ", drawn at random," * self.drawn
        summary = f"Labelled {what}{how} {quote_all(names) or 'with no class'}"
        return draft.patched(Patch(labels=labels)), summary

    def _names(self, draft: Draft, texts: Texts) -> tuple[str, ...] | None:
        if self.labels is None:
            return None
        if len(set(self.labels)) != 1 and not texts.multi_label:
            raise SanaError("Each text has one label here; for several, start with --multi-label.")
        return tuple(sorted({known_class(name, draft) for name in self.labels}))

    def _require_drawn(self, draft: Draft, texts: Texts) -> None:
        due = set(texts.next_draws(draft, _MAX_SKIPPED_DRAWS + len(self.ids)))
        if any(n not in due and not draft.labels.get(n, Mark(())).drawn for n in self.ids):
            raise ConflictError("That text was not drawn at random, so it cannot measure quality.")


class AddClass(Edit):
    kind: Literal["add_class"]
    name: Name
    description: Description = ""

    def apply(self, draft: Draft, texts: Texts) -> Edited:
        name = new_name(self.name)
        if same := _spelled_like(name, draft.classes):
            raise ConflictError(f"There is a class {quote(same)} already.")
        if len(draft.classes) >= MAX_CLASSES:
            raise SanaError(f"The limit is {MAX_CLASSES:,} classes; merge some.")
        # Entries from a list may have had this category all along.
        added = draft.patched(Patch(classes={name: _one_line(self.description)}))
        entries = _renamed_entries(draft, Renaming({name: name}))
        return replace(added, entries=entries), f"Added the class {quote(name)}"


class DescribeClass(Edit):
    kind: Literal["describe_class"]
    name: Name
    description: Description

    def apply(self, draft: Draft, texts: Texts) -> Edited:
        name = known_class(self.name, draft)
        patch = Patch(classes={name: _one_line(self.description)})
        return draft.patched(patch), f"Described the class {quote(name)}"


class RenameClass(Edit):
    kind: Literal["rename_class"]
    name: Name
    to: Name
    merge: bool = False

    def apply(self, draft: Draft, texts: Texts) -> Edited:
        old, new = known_class(self.name, draft), new_name(self.to)
        into = _spelled_like(new, draft.classes.keys() - {old})
        if into and not self.merge:
            raise ConflictError(f"There is a class {quote(into)} already; merge the two instead.")
        renaming = Renaming({old: (new := into or new)})
        moved = {"data.descriptions": draft.classes, "data.renamed": renaming.table}
        settings = renamed_config(Config().updated(draft.settings | moved)).given()
        labels = {
            text: mark._replace(names=tuple(sorted(renaming.names(mark.names))))
            for text, mark in draft.labels.items()
            if old in mark.names
        }
        renamed = Draft(
            classes=renaming.descriptions(draft.classes),
            entries=_renamed_entries(draft, renaming),
            labels=draft.labels | labels,
            settings={key: settings[key] for key in CLASS_SETTINGS if key in settings},
            renamed=Renaming(draft.renamed).then(renaming).table,
        )
        verb, joiner = ("Merged", "into") if into else ("Renamed", "to")
        return renamed, f"{verb} the class {quote(old)} {joiner} {quote(new)}"


class RemoveClass(Edit):
    kind: Literal["remove_class"]
    name: Name

    def apply(self, draft: Draft, texts: Texts) -> Edited:
        name = known_class(self.name, draft)
        labels = sum(name in mark.names for mark in draft.labels.values())
        entries = sum(name in listed.categories for listed in draft.entries.values())
        if labels or entries:
            raise ConflictError(
                f"{quote(name)} has {count(labels, 'label')} and {entries:,} in the list. To keep "
                "those, merge it into another class."
            )
        tables = {
            key: {other: value for other, value in table.items() if other != name}
            for key, table in draft.settings.items()
            if isinstance(table, dict)
        }
        patch = Patch(classes={name: None}, settings=tables)
        return draft.patched(patch), f"Removed the class {quote(name)}"


class SetEntry(Edit):
    kind: Literal["set_entry"]
    phrase: Phrase
    name: Name | None = Field(default=None, alias="class")
    weight: float = Field(default=1.0, gt=0, le=1)
    always: bool = False
    ignored: bool = False

    def apply(self, draft: Draft, texts: Texts) -> Edited:
        phrase = clean_phrase(self.phrase)
        name = "" if self.name is None or self.ignored else known_class(self.name, draft)
        if self.always and not name:
            raise SanaError("A binding entry decides the answer, so it needs a class.")
        side = Side(IGNORE) if self.ignored else Side(name, self.weight, self.always)
        same = listed_as(phrase, draft)
        listed = Listed((side,), draft.entries[same].rank if same else draft.next_rank)
        edited = draft.patched(Patch(entries={same or phrase: listed}))
        _ = edited.word_list  # It refuses a bad pattern.
        if self.ignored:
            return edited, f"Ignored {quote(phrase)}"
        where = f" {'always ' * self.always}for {quote(name)}" if name else ""
        return edited, f"Listed {quote(phrase)}{where}"


class RemoveEntry(Edit):
    kind: Literal["remove_entry"]
    phrase: Phrase

    def apply(self, draft: Draft, texts: Texts) -> Edited:
        if not (phrase := listed_as(self.phrase, draft)):
            raise ConflictError(f"{quote(self.phrase)} is not in the list.")
        return draft.patched(
            Patch(entries={phrase: None})
        ), f"Removed {quote(phrase)} from the list"


def known_class(name: str, draft: Draft) -> str:
    if found := name if name in draft.classes else _spelled_like(name, draft.classes):
        return found
    hint = f"the nearest is {quote(nearest(name, draft.classes))}" if draft.classes else "add it"
    raise SanaError(f"There is no class {quote(name)}; {hint}.")


def new_name(typed: str) -> str:
    name = _one_line(typed)
    if not label_key(name):
        raise SanaError("A class needs a name.")
    if label_key(name) in (IGNORE, *SIGNS):
        raise SanaError(f"{quote(name)} has its own meaning in a word list; choose another name.")
    return name


def clean_phrase(typed: str) -> str:
    phrase = typed.strip() if is_expression(typed) else _one_line(typed)
    if not phrase:
        raise SanaError("An entry needs a word or a pattern.")
    return phrase


def listed_as(phrase: str, draft: Draft) -> str | None:
    """Returns the list's own spelling of an entry. Case counts only in an expression."""
    if phrase in draft.entries or is_expression(phrase):
        return phrase if phrase in draft.entries else None
    folded = phrase.casefold()
    return next((entry for entry in draft.entries if entry.casefold() == folded), None)


def _renamed_entries(draft: Draft, renaming: Renaming) -> dict[str, Listed]:
    def moved(listed: Listed) -> Listed:
        groups = renaming.grouped({side.category: side for side in listed.sides})
        sides = (
            Side(name, max(side.weight for side in own), any(side.always for side in own))
            for name, own in groups.items()
        )
        return listed._replace(sides=tuple(sides))

    return {phrase: moved(listed) for phrase, listed in draft.entries.items()}


def _spelled_like(name: str, classes: Iterable[str]) -> str | None:
    return next((other for other in classes if label_key(other) == label_key(name)), None)


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())
