"""TensorBoard logs for one training, with every round on one step axis."""

from typing import Any

import numpy as np
import tensorflow as tf
from tensorboard.plugins.histogram import metadata as histogram_metadata
from tensorboard.plugins.hparams import api as hparams

from sana.core.config import Config
from sana.training.loop import Epoch

_SCALARS = {
    "accuracy": "Of the attention path alone, or of an encoder-decoder's next subword.",
    "task_loss": "The cross-entropy of those answers.",
    "attention_loss": "The cross-entropy from the word list's target to the attention.",
}
_SHOWN_WORDS, _BOLD_WORDS = 60, 5


class Dashboard:
    """Writes logs to a fresh folder, if one is given. A resumed run replays its history."""

    def __init__(self, folder: str | None, config: Config):
        self.folder, self._writers = folder, {}
        if not folder:
            return
        if tf.io.gfile.exists(folder):
            tf.io.gfile.rmtree(folder)
        self._writers = {
            name: tf.summary.create_file_writer(f"{folder}/{name}")
            for name in ("", "train", "validation")
        }
        settings = {
            k: str(v) if isinstance(v, list | dict) else v for k, v in config.flat().items()
        }
        with self._writers[""].as_default():
            hparams.hparams(settings, trial_id=folder.rpartition("/")[2])

    def log_epoch(self, epoch: Epoch) -> None:
        for split in filter(epoch.get, ("train", "validation")) if self.folder else ():
            with self._writers[split].as_default(epoch["step"]):
                for name in _SCALARS.keys() & epoch[split].keys():
                    tf.summary.scalar(name, epoch[split][name], description=_SCALARS[name])
            self._writers[split].flush()

    def replay(self, rounds: list[dict[str, Any]]) -> None:
        for entry in rounds:
            for epoch in entry["epochs"]:
                self.log_epoch(epoch)
            self.log_round(entry)

    def log_round(self, entry: dict[str, Any]) -> None:
        if not self.folder:
            return
        with self._writers[""].as_default(entry["epochs"][-1]["step"]):
            if metrics := entry["validation"]:
                about = "Of the whole model, after a round."
                tf.summary.scalar(
                    "adaptation/validation_accuracy", metrics["accuracy"], None, about
                )
            if entry["samples"]:
                tf.summary.text("attention", "\n\n".join(map(_markdown, entry["samples"])))
        with self._writers[""].as_default(entry.get("first_step", 0)):
            tf.summary.scalar("adaptation/lambda", entry["lambda"])
            for name in {"pass_rate", "added_rows"} & entry.keys():
                tf.summary.scalar(f"adaptation/{name}", entry[name])
            if "tvd_histogram" in entry:
                edges = np.linspace(0, 1, len(entry["tvd_histogram"]) + 1)
                tf.summary.write(
                    "adaptation/tvd",
                    np.stack([edges[:-1], edges[1:], entry["tvd_histogram"]], 1),
                    metadata=histogram_metadata.create_summary_metadata(None, None),
                )
        self._writers[""].flush()

    def close(self) -> None:
        for writer in self._writers.values():
            writer.close()


def _markdown(sample: list[tuple[str, float]]) -> str:
    """Shows the stretch around the most attended word, with the top words in bold."""
    shares = np.array([share for _, share in sample])
    top = np.argsort(-shares, kind="stable")[:_BOLD_WORDS]
    first = (
        max(min(int(top[0]) - _SHOWN_WORDS // 2, len(sample) - _SHOWN_WORDS), 0) if sample else 0
    )

    def show(place: int) -> str:
        word, share = sample[place]
        literal = "".join(char if char.isalnum() else f"&#{ord(char)};" for char in word)
        is_bold = place in top and share * len(sample) > 1.5
        return f"**{literal}** ({share:.1%})" if is_bold else literal

    shown = " ".join(map(show, range(len(sample))[first : first + _SHOWN_WORDS]))
    return "… " * (first > 0) + shown + " …" * (first + _SHOWN_WORDS < len(sample))
