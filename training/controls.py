"""Trains a model's two controls, so that its report can say what the word list was worth."""

from dataclasses import replace
from typing import cast

from sana.core import events
from sana.core.config import Config
from sana.corpus.lexicons.word_list import WordList
from sana.models.classifier.text_classifier import TextClassifier
from sana.training.classification.task import reads_states
from sana.training.fitted import Fitted
from sana.training.path import Annotated, adapt, annotate, fit

_MAX_ROWS = 5000


def has_cheap_controls(annotated: Annotated, fitted: Fitted, config: Config) -> bool:
    """Says whether there is a list to judge, rows to judge it on, and seconds suffice."""
    plan, model = fitted.history.plan, fitted.model
    is_cheap = reads_states(model) and len(plan.keys) <= _MAX_ROWS
    return bool(
        is_cheap
        and annotated.word_list.weights
        and len(plan.judged)
        and config.runtime.strategy != "multi-worker"
        and not fitted.history.arrays.get("earlier_weights")  # It went on from an earlier run.
    )


def with_controls(
    annotated: Annotated, adapted: Fitted, config: Config, first: Fitted | None = None
) -> Fitted:
    """Adds the judged rows' probabilities with and without the list, and without its adaptation.

    A control has the same rows, folds, settings and seed. `first` spares repeating the first fit.
    """
    if not has_cheap_controls(annotated, adapted, config):
        return adapted
    events.note("Training the controls.")
    history, controls = adapted.history, {}
    classes = cast(TextClassifier, adapted.model).outline.classes
    config = history.applied_to(config).updated({"data.classes": classes})
    control = config.updated({"adaptation.rule": "control"})
    with events.without("note", "warning"):
        no_list = WordList(ignored=annotated.word_list.ignored)
        plain = annotate(annotated.data, no_list, config, annotated.validation, strict=False)
        # Rounds still add unlabelled texts, but have no entry to test.
        controls["control-list"] = adapt(plain, fit(plain, control), control)
        if len(history.rounds) > 1 and config.adaptation.rule != "control":
            first = first or fit(annotated, config)
            controls["control-adaptation"] = adapt(annotated, first, control)
    own = history.arrays["probabilities"]
    pairs = {name: own + found.history.arrays["probabilities"] for name, found in controls.items()}
    return replace(adapted, history=replace(history, arrays=history.arrays | pairs))
