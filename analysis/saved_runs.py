"""A folder of finished work, so that a stopped study goes on where it was."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, cast

from sana.core.files import move_into_place, read_versioned_json, write_json
from sana.models.classifier.text_classifier import TextClassifier
from sana.models.model_file import read_model, write_model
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
        path = self.folder / f"{name}.npz"

        def facts() -> Any:
            trained = train()
            write_model(trained.model, path)
            return trained.facts

        if not path.exists():
            self._path(name).unlink(missing_ok=True)
        found = self.result(name, facts)
        return Trained(cast(TextClassifier, read_model(path)), found)

    def fitted(self, name: str, fit: Callable[[], Fitted]) -> Fitted:
        if not (folder := self.folder / name).exists():
            (partial := self.folder / f".{name}.partial").mkdir(parents=True, exist_ok=True)
            fit().write(partial)
            move_into_place(partial, folder)
        return Fitted.read(folder)

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}.json"
