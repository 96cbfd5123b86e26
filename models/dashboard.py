"""TensorBoard logs for one training, with every round on one step axis."""

from typing import Any

import numpy as np
import tensorflow as tf
from tensorboard.plugins.histogram import metadata as histogram_metadata
from tensorboard.plugins.hparams import api as hparams

from sana.core.config import Config
from sana.models.loop import Epoch

_SCALARS = ("accuracy", "task_loss", "attention_loss")


class Dashboard:
    """Starts its folder afresh. A resumed run replays its history, so no step is logged twice."""

    def __init__(self, folder: str, config: Config):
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
            hparams.hparams(settings)

    def log_epoch(self, epoch: Epoch) -> None:
        for split in ("train", "validation"):
            with self._writers[split].as_default(epoch["step"]):
                for name in _SCALARS:
                    tf.summary.scalar(name, epoch[split][name])
            self._writers[split].flush()

    def log_round(self, entry: dict[str, Any]) -> None:
        with self._writers[""].as_default(entry["epochs"][-1]["step"]):
            tf.summary.scalar("adaptation/validation_accuracy", entry["validation"]["accuracy"])
            tf.summary.text("attention", "\n\n".join(map(_markdown, entry["samples"])))
        with self._writers[""].as_default(entry.get("first_step", 0)):
            tf.summary.scalar("adaptation/lambda", entry["lambda"])
            if "pass_rate" in entry:
                tf.summary.scalar("adaptation/pass_rate", entry["pass_rate"])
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
    """Shows in bold, with their attention, the words that hold well over an even share."""

    def show(word: str, share: float) -> str:
        literal = "".join(char if char.isalnum() else f"&#{ord(char)};" for char in word)
        return f"**{literal}** ({share:.2f})" if share * len(sample) > 1.5 else literal

    return " ".join(show(word, share) for word, share in sample)
