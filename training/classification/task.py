"""Classification as a task."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from sana.core import events
from sana.core.config import Config
from sana.corpus.dataset import Dataset
from sana.corpus.lexicons.annotation import Annotator, rationales
from sana.corpus.lexicons.list_file import ListSource
from sana.corpus.lexicons.sources import load_word_list
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.reading.row import Row
from sana.corpus.renaming import Renaming
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.encoders.transformer.entity_tagger import EntityTagger
from sana.models.text_model import TextModel
from sana.training.checkpoints import Checkpoints
from sana.training.classification.learner import ClassifierLearner
from sana.training.classification.starting_point import starting_model
from sana.training.classification.text_rows import text_rows, with_ignored_words
from sana.training.frozen.solution import Solution
from sana.training.frozen.states import encode
from sana.training.plan import Plan
from sana.training.task import Lexicon


class Classification:
    start = staticmethod(starting_model)
    rows = staticmethod(text_rows)
    learner = ClassifierLearner

    def marker(self, lexicon: Lexicon, config: Config) -> tuple[Annotator, WordList]:
        limit, splitter = config.read_words, config.splitter
        renamed = Renaming(config.data.renamed).word_list
        if isinstance(lexicon, WordList):
            word_list = renamed(lexicon)
            return Annotator("the word list", word_list, limit, None, splitter), word_list
        word_list = renamed(load_word_list(cast(str | ListSource, lexicon), events.note))
        spans = EntityFinder(config) if lexicon == "ner" else rationales
        has_spans = lexicon in ("ner", "rationales")
        marker = Annotator(str(lexicon), word_list, limit, spans if has_spans else None, splitter)
        return marker, word_list


def reads_states(model: TextModel) -> bool:
    """Says whether a model trains on cached states, where it can learn from unlabelled texts."""
    return isinstance(model, TextClassifier) and model.is_centred and model.encoder.is_frozen


class EntityFinder:
    """Gives the spans of each row's named entities."""

    def __init__(self, config: Config):
        self._config = config
        self._tagger = EntityTagger(config.supervision.entity_model, config.attended_words)

    def __call__(self, rows: Sequence[Row]) -> list:
        return self._tagger.spans([row.text for row in rows])

    def __reduce__(self) -> tuple:
        return EntityFinder, (self._config,)


def distil(teacher: TextClassifier, data: Dataset, config: Config) -> list[np.ndarray]:
    """Annotates rows with a trained model's attention.

    A word with more than an even share gets its share of the text's largest; the rest get 0.
    """
    plan = Plan.unjudged(sum(1 for _ in data))
    rows = text_rows(teacher, data, plan.order)
    if reads_states(teacher):
        states, flat = encode(rows, teacher), np.zeros(rows.lengths.sum(), np.float32)
        flat[states.places] = states.pooling(Solution.of(teacher).scorer).attention
        annotations = rows.split(flat)
    else:
        learner = ClassifierLearner(teacher, rows, plan, config, Checkpoints(), None)
        annotations = learner.attention(rows, "Distilling")
    for attention in filter(len, annotations):
        attention[attention * min(len(attention), teacher.settings.attended_words) < 1] = 0
        attention /= attention.max() or 1
    return list(with_ignored_words(teacher, data, annotations))
