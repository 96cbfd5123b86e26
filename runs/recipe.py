"""What a version was trained with besides its data: its word list and its flags."""

import os
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from sana.core.config import FORMAT_VERSION, flatten
from sana.core.files import read_versioned_json, write_json
from sana.core.migrations import recipe_from_model
from sana.core.run_folder import TRAINABLE_FILE, RunFolder
from sana.core.state import read_state
from sana.corpus.class_file import names_a_file
from sana.corpus.class_settings import overlaid
from sana.corpus.labels import class_names
from sana.corpus.lexicons.glossary_file import Glossary
from sana.corpus.lexicons.sources import BUILT_IN
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.source_names import path_and_split

RECIPE_FILE = "recipe.json"
FILE_OPTIONS = ("lexicon", "test", "validation", "unlabelled", "vectors", "config", "start_from")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    source: str = "none"  # A built-in value of `--lexicon`, or the name of the list's file.
    word_list: WordList = field(default_factory=WordList)
    glossary: Glossary = field(default_factory=dict)  # An encoder-decoder's list.
    reading: ReadOptions = field(default_factory=ReadOptions)  # Only what the user gave.
    options: dict[str, Any] = field(default_factory=dict)  # From `given_options`.

    def write(self, folder: Path) -> Path:
        """Returns the file, for a `Candidate` to keep under the name RECIPE_FILE."""
        reading = replace(self.reading, lexicon_column=None)  # That one was the list's.
        stored = {
            "format_version": FORMAT_VERSION,
            "source": self.source,
            "word_list": vars(self.word_list),
            "glossary": [[*pair, weight] for pair, weight in self.glossary.items()],
            "reading": {name: v for name, v in asdict(reading).items() if v is not None},
            "options": self.options,
        }
        write_json(folder / RECIPE_FILE, stored)
        return folder / RECIPE_FILE

    @classmethod
    def read(cls, folder: Path) -> "Recipe":
        """Reads a version's record folder."""
        if (folder / RECIPE_FILE).exists():
            stored = read_versioned_json(folder / RECIPE_FILE, FORMAT_VERSION)
        else:
            stored = recipe_from_model(read_state(folder / TRAINABLE_FILE).facts["model"])
        return cls(
            source=stored["source"],
            word_list=WordList.from_json(stored["word_list"]),
            glossary={(source, target): weight for source, target, weight in stored["glossary"]},
            reading=ReadOptions(**stored["reading"]),
            options=stored["options"],
        )


def given_options(**options: Any) -> dict[str, Any]:
    """Turns arguments of `sana.train` into JSON, so that a command can repeat the training."""
    for name in options.keys() & FILE_OPTIONS:
        source = options[name]
        if not isinstance(source, str | os.PathLike):
            options[name] = None  # No command can name a DataFrame.
        elif str(source) not in BUILT_IN and Path(path_and_split(str(source))[0]).exists():
            options[name] = str(Path(source).absolute())
    options["settings"] = flatten(dict(options.get("settings") or {}))
    options |= _class_options(options.pop("classes", None) or {}, options["settings"])
    renames = options.pop("rename", None) or {}
    if "=" in "".join([*renames, *renames.values()]):
        options["settings"]["data.renamed"] = options["settings"].get("data.renamed", {}) | renames
    else:
        options["rename"] = [f"{old}={new}" for old, new in renames.items()]
    given = {name: value for name, value in options.items() if value not in (None, "", {}, [])}
    return to_jsonable_python(given, fallback=lambda value: np.asarray(value).tolist())


def _class_options(classes: Any, settings: dict[str, Any]) -> dict[str, Any]:
    """Takes a file, or what `read_classes` gives. What no flag can say goes into the settings."""
    if not isinstance(classes, dict):
        return {"classes": str(Path(classes).absolute())}
    joined = ",".join(classes)
    if described := {name: line for name, line in classes.items() if line}:
        given = settings.get("data.descriptions", {})
        settings = settings | {"data.descriptions": overlaid(given, described)}
    if (
        names_a_file(joined)
        or class_names(joined) != list(classes)
        or joined.startswith(("[", "{"))
    ):
        return {"settings": settings | {"data.classes": list(classes)}}
    return {"classes": joined, "settings": settings}


def stored_word_list(run: RunFolder, version: int) -> WordList | None:
    """Returns the list that a version was trained with, or None if it had none."""
    word_list = Recipe.read(run.record_folder(version)).word_list
    return word_list if word_list.weights or word_list.ignored else None


def stored_reading(run: RunFolder, version: int) -> ReadOptions:
    """Returns the reading flags that a version's training was given."""
    folder = run.record_folder(version)
    return Recipe.read(folder).reading if (folder / RECIPE_FILE).exists() else ReadOptions()
