"""The genetic word-substitution search of Alzantot et al. (2018), without its language model."""

import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import special

from sana.analysis.evaluation.answers import right_answers
from sana.core import events
from sana.core.config import Config
from sana.core.encoders import RECURRENT
from sana.corpus.reading.row import Row
from sana.corpus.synonyms import Synonyms
from sana.corpus.words import encode, folded_words, split_words
from sana.models.classifier.text_classifier import TextClassifier
from sana.serving.runtime.live_predictor import LivePredictor
from sana.serving.runtime.predictor import Predictor

_POPULATION, _GENERATIONS, _CANDIDATES = 60, 20, 8
_MAX_CHANGED, _TEMPERATURE = 0.2, 0.3
_THREAT_MODEL = {
    "encoder": "gru",
    "bidirectional": True,
    "layers": 1,
    "hidden_size": 64,
    "attention": False,
}
Words = tuple[str, ...]


class Transfers(NamedTuple):
    pairs: list[tuple[str, str, str]]  # The original, its edit and the label.
    attacked: int


def threat_config(config: Config) -> Config:
    """The model that the search deceives is a small BiGRU whose states are averaged."""
    shape = {f"model.{key}": value for key, value in _THREAT_MODEL.items()}
    # A pretrained encoder's settings would not suit it.
    usual = config if config.model.encoder in RECURRENT else Config(seed=config.seed)
    return usual.updated(shape | {"ngrams.enabled": False})


def find_transfers(
    threat: TextClassifier, rows: Iterable[Row], synonyms: Synonyms, wanted: int, seed: int = 0
) -> Transfers:
    """Attacks the rows that `threat` gets right, in order, until `wanted` attacks succeed."""
    predictor, known = LivePredictor(threat), set(threat.encoder.blueprint.words)
    random = np.random.default_rng(seed)
    pairs: list[tuple[str, str, str]] = []
    attacked, rows = 0, list(rows)

    @functools.cache
    def candidates(word: str) -> list[str]:
        return [other for other in synonyms(word) if other in known][:_CANDIDATES]

    for row in (rows[index] for index in np.flatnonzero(right_answers(predictor, rows))):
        if len(pairs) == wanted:
            break
        attacked += 1
        words = tuple(folded_words([row.text])[0][: threat.outline.max_words])
        edited = search(words, candidates, _judge(predictor, row.text), random)
        if edited:
            pairs.append((row.text, _rewritten(row.text, words, edited), str(row.label)))
        events.progress("Searching for adversarial texts", len(pairs), wanted)
    return Transfers(pairs, attacked)


def search(
    words: Words,
    candidates: Callable[[str], list[str]],
    judge: Callable[[list[Words]], np.ndarray],
    random: np.random.Generator,
) -> Words | None:
    """`judge` gives (texts, 2): the probabilities of the best other class and of the first answer.

    Returns the fittest text of the first generation that changes the answer.
    """
    most = int(_MAX_CHANGED * len(words))
    places = [place for place, word in enumerate(words) if candidates(word)]
    judged: dict[Words, np.ndarray] = {}

    def changes(member: Words) -> list[int]:
        return [place for place in places if member[place] != words[place]]

    def mutated(members: list[Words]) -> list[Words]:
        """Gives one unchanged word of each member its most harmful candidate."""
        options = []
        for member in members:
            free = [place for place in places if member[place] == words[place]]
            if not free or len(changes(member)) == most:
                options.append([member])
                continue
            at = random.choice(free)
            options.append(
                [(*member[:at], new, *member[at + 1 :]) for new in candidates(words[at])]
            )
        if new := list(dict.fromkeys(m for group in options for m in group if m not in judged)):
            judged.update(zip(new, judge(new), strict=True))
        return [max(group, key=lambda member: judged[member][0]) for group in options]

    def crossed(parents: list[Words]) -> Words:
        child = [parents[side][at] for at, side in enumerate(random.integers(2, size=len(words)))]
        for place in random.permutation(changes(tuple(child)))[most:]:
            child[place] = words[place]
        return tuple(child)

    population = mutated([words] * _POPULATION)
    for generation in range(1, _GENERATIONS + 1):
        fitness = np.array([judged[member][0] for member in population], float)
        elite = population[fitness.argmax()]
        if judged[elite][0] > judged[elite][1]:
            return elite
        if generation < _GENERATIONS:
            chances = special.softmax(fitness / _TEMPERATURE)
            couples = random.choice(_POPULATION, (_POPULATION - 1, 2), p=chances)
            children = [crossed([population[index] for index in couple]) for couple in couples]
            population = [elite, *mutated(children)]
    return None


def _judge(predictor: Predictor, text: str) -> Callable[[list[Words]], np.ndarray]:
    answer = predictor.probabilities([text])[0].argmax()

    def judge(members: list[Words]) -> np.ndarray:
        found = predictor.probabilities(map(" ".join, members))
        return np.stack([np.delete(found, answer, 1).max(1), found[:, answer]], 1)

    return judge


def _rewritten(text: str, words: Words, edited: Words) -> str:
    """Leaves the rest of the text as it was typed."""
    split = split_words(encode([text]))
    spans = zip(words, edited, split.starts.values.numpy(), split.ends.values.numpy(), strict=False)
    for old, new, start, end in reversed(list(spans)):
        if new != old:
            text = text[:start] + new + text[end:]
    return text
