"""Algorithm 1: test each annotated word by a counterfactual, decay those that fail, fine-tune."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sana.core import events
from sana.core.config import AdaptationSettings, Config
from sana.corpus.splits import MIN_RELIABLE_ROWS
from sana.corpus.vocabulary import FIRST_WORD_ID
from sana.models.checkpoints import State
from sana.models.loop import Epoch, kept_epoch, rank
from sana.models.rows import Rows
from sana.models.text_model import TextModel
from sana.models.training import make_loop, with_salience

Round = dict[str, Any]
_SAMPLE_TEXTS = 5
_HISTOGRAM_BINS = 20


@dataclass(frozen=True)
class Adapted:
    model: TextModel
    annotation: np.ndarray  # A after the last round, laid out like the training words.
    rounds: list[Round]  # Round 0 is the first fit.
    kept_round: int
    kept_because: str


def decay_failures(
    annotation: np.ndarray, tvd: np.ndarray, settings: AdaptationSettings
) -> np.ndarray:
    return np.where(tvd < settings.threshold, np.float32(settings.decay) * annotation, annotation)


def adapt(
    model: TextModel,
    history: list[Epoch],
    train: Rows,
    validation: Rows,
    config: Config,
    checkpoints: Path | None = None,
    on_epoch: Callable[[Epoch], None] = lambda _: None,
    on_round: Callable[[Round], None] = lambda _: None,
) -> Adapted:
    """Adapts a model from `train_model`, whose epochs are `history`."""
    settings = config.adaptation
    loop, task = make_loop(model, train, config, checkpoints)
    effects = loop.compile(task.word_effects)
    # These targets are only reported. They stay as first annotated, so rounds are comparable.
    validation = with_salience(validation, config.supervision.contrast)
    shown = validation.take(np.arange(min(_SAMPLE_TEXTS, len(validation))))

    def record(number: int, contrast: float, epochs: list[Epoch]) -> Round:
        attention = loop.apply_to_words(effects, shown, "Sampling")["attention"]
        return {
            "round": number,
            "lambda": contrast,
            "validation": kept_epoch(epochs, len(validation))["validation"],
            "epochs": epochs,
            "samples": _samples(model, shown, attention),
        }

    def kept_round() -> int:
        return (max(rounds, key=lambda r: rank(r["validation"])) if choosing else rounds[-1])[
            "round"
        ]

    choosing = settings.keep == "best" and len(validation) >= MIN_RELIABLE_ROWS
    annotation, kept = train.per_word["annotation"], model.weights
    rounds = [record(0, config.supervision.contrast, history)]
    if state := loop.checkpoints.load("rounds", loop.strategy):
        rounds, (annotation,), kept = (
            state.facts,
            state.arrays["annotation"],
            list(state.arrays["kept"]),
        )
        task.model.set_weights(state.arrays["weights"])
        events.note(f"Resuming after round {rounds[-1]['round']}.")
    for finished in rounds:
        for epoch in finished["epochs"]:
            on_epoch(epoch)
        on_round(finished)

    while len(rounds) <= settings.rounds and train.per_word["annotation"].any():
        number, previous = len(rounds), rounds[-1]
        title = f"Round {number}, counterfactuals"
        tvd = loop.apply_to_words(effects, with_salience(train, 1), title)["tvd"]
        test = _summarise_test(tvd[annotation > 0], settings.threshold)
        annotation = decay_failures(annotation, tvd, settings)
        del tvd
        contrast = previous["lambda"] / settings.decay
        events.note(
            f"{title}: {test['pass_rate']:.2%} of {test['tested_words']:,} annotated words "
            f"passed; lambda is now {contrast:g}"
        )
        first_step = previous["epochs"][-1]["step"]
        rows = with_salience(train, contrast, annotation)
        epochs = loop.fit(rows, validation, settings.epochs, number, first_step, on_epoch)
        rounds.append(record(number, contrast, epochs) | test | {"first_step": first_step})
        weights = task.model.get_weights()
        if kept_round() == number:
            kept = weights
        arrays = {"annotation": [annotation], "weights": weights, "kept": kept}
        loop.checkpoints.save("rounds", State(rounds, arrays))
        loop.checkpoints.discard(f"round-{number}")
        on_round(rounds[-1])
    because = "best on validation" if choosing else "last"
    return Adapted(model.with_weights(kept), annotation, rounds, kept_round(), because)


def _summarise_test(tvd: np.ndarray, threshold: float) -> dict[str, Any]:
    return {
        "tested_words": len(tvd),
        "pass_rate": np.count_nonzero(tvd >= threshold) / max(len(tvd), 1),
        "tvd_histogram": np.histogram(tvd.clip(0, 1), _HISTOGRAM_BINS, (0, 1))[0].tolist(),
    }


def _samples(model: TextModel, rows: Rows, attention: np.ndarray) -> list[list[tuple[str, float]]]:
    def word(word_id: int) -> str:
        return model.words[word_id - FIRST_WORD_ID] if word_id >= FIRST_WORD_ID else "[unknown]"

    texts = zip(rows.split(rows.per_word["word_ids"]), rows.split(attention), strict=True)
    return [
        [(word(i), round(float(share), 4)) for i, share in zip(ids, shares, strict=True)]
        for ids, shares in texts
    ]
