"""The shapes of what a session is asked, and one plain message for a request that lacks its own."""

import functools
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from sana.core.errors import SanaError, printable
from sana.workbench import edits
from sana.workbench.cards import SHOWN_CHARACTERS
from sana.workbench.edits import Edit, Name, Request
from sana.workbench.journal import Change, Journal
from sana.workbench.search import LabelSearch, Page


class Undo(Edit):
    kind: Literal["undo"]
    revision: int | None = None  # By default, the latest edit that stands.

    def change(self, journal: Journal) -> Change:
        return journal.undo() if self.revision is None else journal.take_back(self.revision)


class Redo(Edit):
    kind: Literal["redo"]

    def change(self, journal: Journal) -> Change:
        return journal.redo()


class Return(Edit):
    kind: Literal["return"]
    revision: int

    def change(self, journal: Journal) -> Change:
        return journal.return_to(self.revision)


AnyEdit = Annotated[
    edits.LabelTexts
    | LabelSearch
    | edits.AddClass
    | edits.DescribeClass
    | edits.RenameClass
    | edits.RemoveClass
    | edits.SetEntry
    | edits.RemoveEntry
    | Undo
    | Redo
    | Return,
    Field(discriminator="kind"),
]


class OneText(Request):
    id: int
    toward: Name | None = None  # The class that evidence is given for. By default, the answer.


class WhatIf(Request):
    text: str = Field(max_length=SHOWN_CHARACTERS)
    struck: list[tuple[int, int]] = Field(default=[], max_length=SHOWN_CHARACTERS)
    toward: Name | None = None

    @functools.cached_property
    def rest(self) -> str:
        """The text with spaces for the struck spans, so that every offset stays."""
        characters = list(self.text)
        for start, end in self.struck:
            if not 0 <= start <= end <= len(characters):
                raise SanaError(f"The span from {start} to {end} is not within the text.")
            characters[start:end] = " " * (end - start)
        return "".join(characters)


class Some(Request):
    limit: int = Field(default=10, ge=1, le=200)


class HistoryPage(Page):
    limit: int = Field(default=100, ge=0, le=1000)


class Publish(Request):
    force: bool = False


def parsed(shape: Any, given: Mapping[str, Any]) -> Any:
    try:
        return _adapter(shape).validate_python(given)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the request"
        raise SanaError(printable(f"{place}: {problem['msg']}.")[:300]) from None


_adapter = functools.cache(TypeAdapter)
