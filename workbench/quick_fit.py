"""The quick fit: training's own `gather` and `solve`, on part of the texts.

It leaves out the folds, `refine` and the round of tests, and keeps the attention that those
last gave.
"""

from dataclasses import replace

import numpy as np

from sana.corpus.dataset import Dataset
from sana.corpus.reading.row import Row
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.classification.text_rows import text_rows
from sana.training.frozen.knowledge import gather
from sana.training.frozen.solution import Solution
from sana.training.frozen.solve import solve
from sana.training.frozen.states import States
from sana.training.plan import Plan
from sana.workbench.draft import Draft
from sana.workbench.models import FoldedList, Models
from sana.workbench.pool import Pool
from sana.workbench.texts import Texts

_MAX_TEXTS, _MAX_WORDS = 2000, 60_000  # Of the labelled texts, and again of the unlabelled.


def quick_fit(
    draft: Draft, texts: Texts, pool: Pool, models: Models, settled: Solution | None
) -> Solution:
    """`settled` is the latest full fit's solution, whatever draft it was for."""
    model, chosen = models.of(draft), fitted_places(draft, texts, pool)
    ids, listed = pool.ids[chosen], models.folded_list(draft)
    plan = Plan.learning_all(texts.keys[ids], texts.flags(draft.labels)[ids])
    config = models.settings.config(draft).updated({"model.attention": False})
    pool.states.hits(listed.phrases)  # The part takes them over, and scoring needs them anyway.
    states = pool.states.take(chosen[plan.order])
    states = _with_knowledge(states, texts.labelled_rows(draft, ids[plan.order]), listed, model)
    start = Solution.of(model)
    if settled:
        start = replace(start, scorer=settled.scorer)
    return solve(states, gather(states, model, plan, None, config, models.meanings(draft)), start)


def fitted_places(draft: Draft, texts: Texts, pool: Pool) -> np.ndarray:
    """Returns places in the pool, whose order is a random one. The person's labels come first."""
    is_labelled = texts.flags(draft.labels)[pool.ids]
    is_own = texts.flags(
        n for n, m in draft.labels.items() if m.drawn or m.suggested or m.confirmed
    )
    labelled = np.flatnonzero(is_labelled)
    labelled = labelled[np.argsort(~is_own[pool.ids[labelled]], kind="stable")]

    def first(places: np.ndarray) -> np.ndarray:
        lengths = pool.states.lengths[places[:_MAX_TEXTS]]
        return places[:_MAX_TEXTS][lengths.cumsum() - lengths < _MAX_WORDS]

    return np.r_[first(labelled), first(np.flatnonzero(~is_labelled))]


def _with_knowledge(
    states: States, rows: list[Row], listed: FoldedList, model: TextClassifier
) -> States:
    """Adds the labels and annotations that `text_rows` would, without splitting a text again."""
    # But for their words, most rows are alike.
    kinds = [repr((row.label, row.extras())) for row in rows]
    _, firsts, numbers = np.unique(kinds, return_index=True, return_inverse=True)
    wordless = [rows[n]._replace(text="", marks={"annotation": np.zeros(0)}) for n in firsts]
    known, words = text_rows(model, Dataset.of(wordless), np.arange(len(firsts))), states.words
    per_row = {name: values[numbers] for name, values in known.per_row.items()} | words.per_row
    hits, annotation = states.hits(listed.phrases), np.zeros(words.lengths.sum(), np.float32)
    np.maximum.at(annotation, hits.words, listed.weights[hits.phrases])
    words = replace(words, per_row=per_row, tables=known.tables | words.tables)
    return states.with_rows(words.with_words(annotation=annotation))
