"""Runs a counterfactual test of every word, over shards of the rows."""

import numpy as np

from sana.core import events
from sana.core.config import Config
from sana.training.checkpoints import Checkpoints
from sana.training.loop import Objective, TrainingLoop
from sana.training.rows import Rows
from sana.training.workers import Workers

_SHARD_WORDS = 500_000


class Sweep:
    """Applies the `method` of a loop's objective, with the weights that its model has by then."""

    def __init__(self, loop: TrainingLoop, method: str):
        self._loop, self._method = loop, method
        self._compiled = loop.compile(getattr(loop.objective, method))

    def over(self, rows: Rows, workers: Workers, title: str) -> dict[str, np.ndarray]:
        """Returns each output, laid out like `rows.per_word`."""
        runs = rows.runs(_SHARD_WORDS)
        # Replicas already share each batch.
        if len(runs) == 1 or self._loop.strategy.num_replicas_in_sync > 1:
            return self._loop.apply_to_words(self._compiled, rows, title)
        found: dict[str, np.ndarray] = {}
        total, done = int(rows.lengths.sum()), 0

        def take(outputs: dict[str, np.ndarray]) -> None:
            nonlocal done
            for name, values in outputs.items():
                if name not in found:
                    found[name] = np.zeros(total, values.dtype)
                found[name][done : done + len(values)] = values
            done += len(values)
            events.progress(title, done, total)

        workers.each("Counterfactuals", self, (rows.take(run).detached() for run in runs), take)
        return found

    def __call__(self, shard: Rows) -> dict[str, np.ndarray]:
        return self._loop.apply_to_words(self._compiled, shard, "")

    def __reduce__(self) -> tuple:
        loop = self._loop
        return _rebuilt, (loop.objective, loop.config, loop.signature, self._method)


def _rebuilt(objective: Objective, config: Config, signature: dict, method: str) -> Sweep:
    config = config.updated({"runtime.strategy": Config().runtime.strategy})
    return Sweep(TrainingLoop(objective, config, signature, Checkpoints()), method)
