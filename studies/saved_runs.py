"""A folder of finished work, so that a stopped study goes on where it was."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, cast

from sana.core.files import move_into_place, read_versioned_json, write_json
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.model_file import read_model, write_model
from sana.training.classification.task import reads_states
from sana.training.fitted import Fitted

FORMAT_VERSION = 1


class Trained(NamedTuple):
    model: TextClassifier
    facts: Any  # What JSON can hold.


class SavedRuns:
    """Each method does its work only if nothing is saved under `name`."""

    def __init__(self, folder: Path):
        self.folder = folder

    def has(self, name: str) -> bool:
        return self._path(name).exists()

    def read(self, name: str) -> Any:
        return read_versioned_json(self._path(name), FORMAT_VERSION)["result"]

    def result(self, name: str, work: Callable[[], Any]) -> Any:
        if not self.has(name):
            self.folder.mkdir(parents=True, exist_ok=True)
            write_json(self._path(name), {"format_version": FORMAT_VERSION, "result": work()})
        return self.read(name)

    def model(self, name: str, train: Callable[[], Trained]) -> Trained:
        """A model over frozen states is not saved: it is large, and quick to train again."""
        path = self.folder / f"{name}.npz"
        if path.exists() and self.has(name):
            return Trained(cast(TextClassifier, read_model(path)), self.read(name))
        if not reads_states((trained := train()).model):
            self._path(name).unlink(missing_ok=True)
            self.folder.mkdir(parents=True, exist_ok=True)
            write_model(trained.model, path)
            self.result(name, lambda: trained.facts)
        return trained

    def fitted(self, name: str, fit: Callable[[], Fitted]) -> Fitted:
        if (folder := self.folder / name).exists():
            return Fitted.read(folder)
        if not reads_states((fitted := fit()).model):
            (partial := self.folder / f".{name}.partial").mkdir(parents=True, exist_ok=True)
            fitted.write(partial)
            move_into_place(partial, folder)
        return fitted

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.json"
