"""Models and annotated rows, as they pass between steps."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfx import types

from sana.components.artifacts import reading, writing
from sana.components.examples import read_split
from sana.runs.recipe import RECIPE_FILE, Recipe
from sana.steps.fitting import EXPORT
from sana.training.path import Annotated


def base_uri(model: types.Artifact) -> str:
    """The stock Trainer hands on only this folder of its base model."""
    return f"{model.uri}/{EXPORT}"


@contextmanager
def reading_base(uri: str | None) -> Iterator[Path | None]:
    if not uri:
        yield None
        return
    with reading(uri) as folder:
        yield folder


def write_recipe(examples_uri: str, recipe: Recipe) -> None:
    """Puts the list beside the annotated splits, since the stock Trainer has no input for it."""
    with writing(examples_uri) as folder:
        recipe.write(folder)


def read_recipe(examples_uri: str) -> Recipe:
    with reading(f"{examples_uri}/{RECIPE_FILE}") as file:
        return Recipe.read(file.parent)


def read_annotated(uri: str) -> Annotated:
    word_list = read_recipe(uri).word_list
    return Annotated(read_split(uri, "train"), read_split(uri, "eval") or None, word_list)
