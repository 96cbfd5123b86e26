"""Chooses the list that marks the words: the one that was given, or the `--from` run's."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sana.core import events
from sana.core.config import Config
from sana.corpus.dataset import Dataset
from sana.corpus.labels import names_in
from sana.corpus.lexicons.annotation import Coverage, Tally
from sana.corpus.lexicons.glossary_file import load_glossary
from sana.corpus.lexicons.list_file import ListSource
from sana.corpus.lexicons.sources import BUILT_IN, LISTLESS
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.options import ReadOptions
from sana.runs.recipe import Recipe
from sana.steps.starting import read_start
from sana.training.path import Annotated, annotate
from sana.training.task import Lexicon
from sana.training.workspace import Workspace


@dataclass(frozen=True)
class ChosenList:
    lexicon: Lexicon
    recipe: Recipe
    # A given list that marks no word is a mistake. An inherited one may just not fit these texts.
    is_given: bool

    @classmethod
    def given(cls, lexicon: str, read: ReadOptions, data: Dataset, config: Config) -> "ChosenList":
        if lexicon in BUILT_IN:
            return cls(lexicon, Recipe(source=lexicon), True)
        labels = () if config.has_pairs else {name for row in data for name in names_in(row.label)}
        source = ListSource(lexicon, read, {*labels, *config.data.classes, *config.data.renamed})
        glossary = load_glossary(source, lambda _: None) if config.has_pairs else {}
        return cls(source, Recipe(source=Path(lexicon).name, glossary=glossary), True)

    @classmethod
    def inherited(cls, base: Path) -> "ChosenList":
        recipe = Recipe.read(base)
        if recipe.source in LISTLESS:
            return cls(recipe.source, recipe, False)
        return cls(recipe.glossary or recipe.word_list, recipe, False)

    def recipe_with(self, word_list: WordList) -> Recipe:
        return replace(self.recipe, word_list=word_list)

    def coverage(self, found: Coverage | None) -> dict[str, Any]:
        """Returns what the run reports of the list. `found` is None if it marked no word."""
        source = str(self.lexicon) if self.is_given else self.recipe.source
        if found:
            return {**found, "source": source}
        entries = [*self.recipe.word_list.weights, *map(" = ".join, self.recipe.glossary)]
        if entries or source == "rationales":
            events.warn(f"The --from run's lexicon, {source}, marks no word in these texts.")
        return {**Tally(entries, np.zeros(4, int)).coverage(source, len(entries))}


def annotate_rows(
    chosen: ChosenList,
    data: Dataset,
    validation: Dataset | None,
    config: Config,
    base: Path | None,
    workspace: Workspace,
) -> Annotated:
    """Marks every row in this process."""
    distils = chosen.lexicon == "distill"
    start = read_start(base if distils else None)
    strict = chosen.is_given or distils
    return annotate(data, chosen.lexicon, config, validation, start, workspace, strict)
