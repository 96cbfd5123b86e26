"""The attention that annotated words teach by Eq. 2, which needs no labels."""

import numpy as np

from sana.training.frozen.knowledge import Knowledge
from sana.training.frozen.minimum import minimum
from sana.training.frozen.states import States, softmax_by_text

_MAX_WORDS, _STEPS = 60_000, 15
# The L2 penalty keeps attention close to mean pooling. One part shrinks as a list has more words,
# and one as the task has more examples.
_LIST_PENALTY, _TASK_PENALTY = 10.0, 3.0


def scorer_penalty(knowledge: Knowledge, examples: float) -> float:
    for_list = knowledge.attention_weight * _LIST_PENALTY / max(knowledge.annotated_spellings, 1)
    return for_list + _TASK_PENALTY / max(examples, 1)


def solve_scorer(
    states: States, knowledge: Knowledge, penalty: float, start: np.ndarray
) -> np.ndarray:
    """Returns the scorer with the least attention loss plus `penalty` on its size."""
    weight, annotation = knowledge.attention_weight, knowledge.trusted_annotation[states.places]
    # Texts are chosen by the first annotation, so that every round has the same ones.
    is_marked = states.words.per_word["annotation"][states.places] > 0
    marked = np.intersect1d(states.words.rows_of(states.places[is_marked]), knowledge.texts)
    if not (weight and len(marked)):
        return np.zeros_like(start)
    lengths = states.lengths[marked]
    fits = lengths.cumsum() - lengths < _MAX_WORDS
    words, lengths = states.attended(marked[fits]), lengths[fits]
    vectors = states.vectors(words)
    target = softmax_by_text(knowledge.contrast * annotation[words], lengths)  # Eq. 3

    def objective(scorer: np.ndarray) -> tuple[float, np.ndarray]:
        attention = softmax_by_text(vectors @ scorer.astype(np.float32), lengths)
        loss = -np.sum(target * np.log(attention + 1e-20), dtype=float) / len(lengths)
        gradient = (attention - target) @ vectors / len(lengths)
        return weight * loss + penalty * scorer @ scorer / 2, weight * gradient + penalty * scorer

    return minimum(objective, start, maxiter=_STEPS, ftol=1e-4).astype(np.float32)
