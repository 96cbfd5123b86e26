"""What every fold over a frozen encoder shares: the states, their pooling, and the list's prior."""

from pathlib import Path

import numpy as np
from scipy import sparse

from sana.core.config import SupervisionSettings
from sana.corpus.words import split_texts
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.classification.head_fitting import readable_names, unit
from sana.training.classification.list_prior import ListPrior, find_hits
from sana.training.classification.pooling import pool, solve_scorer
from sana.training.rows import Rows
from sana.training.state_cache import STATE_TYPE, word_states
from sana.training.workers import Workers

# Against Eq. 2's mean loss, the penalty on the scorer is this over the distinct annotated words.
_SCORER_PENALTY = 10.0
# Eq. 2 counts half where the texts hold this many annotated words a class. A few topic names say
# little about where else to attend.
_HALF_WORDS = 10
_MAX_HITS = 200_000


class FrozenTexts:
    """Encodes `rows`, whose spellings have the encoder's `ids`, or finds their cached states."""

    def __init__(
        self,
        model: TextClassifier,
        rows: Rows,
        ids: np.ndarray,
        cache: Path | None,
        workers: Workers,
    ):
        self._model, self._rows, limit = model, rows, model.settings.attended_words
        shown, lengths = rows.within_limit(limit), rows.lengths.clip(0, limit)
        words, annotation = rows.per_word["word"], rows.per_word["annotation"]
        if model.encoder.reads_context:
            read = Rows(lengths, {"word_ids": words[shown]}, {}, {"word_ids": ids})
            self.states = word_states(model.encoder, read, cache, workers)
            self.places = (np.cumsum(shown, dtype=np.int32) - 1).clip(0)  # In `states`.
        else:
            self.states, self.places = model.encoder(ids[None]).numpy()[0].astype(STATE_TYPE), words
        per_word = {"states": self.places, "annotation": annotation}
        self._attended = Rows(rows.lengths, per_word, {}, {"states": self.states}, limit)
        marked = np.flatnonzero(shown & (annotation > 0))
        self.is_marked = np.bincount(rows.rows_of(marked), minlength=len(rows)) > 0
        distinct = len(set(rows.tables["folded"][np.unique(words[marked])]))
        half = _HALF_WORDS * len(model.outline.classes)
        self.breadth = distinct**2 / (distinct**2 + half**2)  # How much Eq. 2 counts.
        self.penalty = _SCORER_PENALTY / max(distinct, 1)

    def first_scorer(self, trained: np.ndarray, supervision: SupervisionSettings) -> np.ndarray:
        """Returns the scorer that a word list gives by Eq. 2, or zeros for mean pooling."""
        marked, model = np.flatnonzero(self.is_marked & trained), self._model
        is_supervised = supervision.weight and model.attention.weights and len(marked)
        if not (is_supervised and model.outline.word_list.sides):
            return np.zeros(model.encoder.features, np.float32)
        penalty = self.penalty / supervision.weight
        return self.breadth * solve_scorer(self._attended, marked, supervision.contrast, penalty)

    def pooled(self, scorer: np.ndarray, trained: np.ndarray) -> np.ndarray:
        """Returns what the head reads for each row. A new model also gets its centre."""
        pooled, centre = pool(self._attended, scorer), self._model.centre
        if not centre.numpy().any():
            trained = trained & (self._rows.lengths > 0)
            centre.assign(pooled[trained].sum(0) / max(trained.sum(), 1))
        pooled -= centre.numpy()
        pooled[self._rows.lengths == 0] = 0
        return unit(pooled)

    def list_prior(self, trained: np.ndarray) -> ListPrior:
        model, hits = self._model, find_hits(self._model.outline, self._rows)
        names = np.zeros((len(model.outline.classes), model.encoder.features), np.float32)
        if texts := readable_names(model.outline.classes):
            words = split_texts(texts, splitter=model.outline.splitter)
            names = unit(model.encoder(model.word_ids(words.folded, words.typed())).numpy().sum(1))
            names = unit(names - names.mean(0))
        shown = self._rows.within_limit(model.settings.attended_words)
        kept = np.flatnonzero(shown[hits.words] & trained[self._rows.rows_of(hits.words)])
        kept = kept[np.argsort(hits.words[kept], kind="stable")[:_MAX_HITS]]
        states = self.states[self.places[hits.words[kept]]].astype("f4") - model.centre.numpy()
        cells, shape = (hits.entries[kept], np.arange(len(kept))), (len(hits.phrases), len(kept))
        owners = sparse.csr_matrix((np.ones(len(kept), np.float32), cells), shape)
        return ListPrior(hits, self._rows, names, unit(owners @ states))
