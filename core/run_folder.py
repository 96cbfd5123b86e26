"""The layout of a run folder, and who may write to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from sana.core.errors import SanaError
from sana.core.files import read_versioned_json, write_json

FORMAT_VERSION = 1
RECORD_FILE = "record.json"
TRAINABLE_FILE = "trainable.npz"
_MARKER = "sana-run.json"
_LOCK = ".sana-lock"
# What a kill can leave before the marker is written, and what a fresh volume holds.
_HARMLESS = {_LOCK, f".{_MARKER}.partial", "lost+found", ".DS_Store"}


class RunFolder:
    def __init__(self, path: str | Path):
        self.path = Path(path)
        self.serving = self.path / "serving"
        self.serving_gpu = self.path / "serving-gpu"
        self.records = self.path / "records"
        self.deploy = self.path / "deploy"
        self.tensorboard = self.path / "tensorboard"
        self.checkpoints = self.path / "checkpoints"
        self.pipeline = self.path / "pipeline"
        self.staging = self.path / ".staging"
        self.log = self.path / "train.log"

    def versions(self) -> list[int]:
        return model_versions(self.serving)

    def latest(self) -> int:
        self.check_format()
        if versions := self.versions():
            return versions[-1]
        raise SanaError(
            f"{self.path} holds no published model; run `sana train DATA --out {self.path}`."
        )

    def model(self, version: int) -> Path:
        return self.serving / str(version)

    def record_folder(self, version: int) -> Path:
        return self.records / str(version)

    def record(self, version: int) -> dict[str, Any]:
        return read_versioned_json(self.record_folder(version) / RECORD_FILE, FORMAT_VERSION)

    def trainable_model(self) -> Path:
        path = self.record_folder(self.latest()) / TRAINABLE_FILE
        if not path.is_file():
            raise SanaError(f"{path} is missing; restore it from a copy, or train without --from.")
        return path

    def is_ours(self) -> bool:
        return (self.path / _MARKER).is_file()

    def check_format(self) -> None:
        if not self.is_ours():
            raise SanaError(
                f"{self.path} is not a SANA run; give the folder that `sana train --out` wrote."
            )
        read_versioned_json(self.path / _MARKER, FORMAT_VERSION)

    def check_usable(self) -> None:
        """Refuses a path that holds anything but a run."""
        if self.is_ours():
            self.check_format()
        elif self.path.exists() and (
            not self.path.is_dir() or {entry.name for entry in self.path.iterdir()} - _HARMLESS
        ):
            raise SanaError(
                f"{self.path} exists and is not a SANA run, so it is left alone; "
                "give --out a new or empty folder."
            )

    def create(self) -> None:
        self.check_usable()
        self.path.mkdir(parents=True, exist_ok=True)
        if not self.is_ours():
            write_json(self.path / _MARKER, {"format_version": FORMAT_VERSION})

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Creates the run and holds it. The system frees the lock when the process dies."""
        self.create()
        lock = FileLock(self.path / _LOCK)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise SanaError(
                f"{self.path} is in use by another sana command; wait for it or use another folder."
            ) from None
        try:
            yield
        finally:
            lock.release()


def model_versions(folder: Path) -> list[int]:
    """Lists a TF Serving model directory's versions, oldest first."""
    if not folder.is_dir():
        return []
    names = [entry.name for entry in folder.iterdir() if entry.is_dir()]
    return sorted(int(name) for name in names if name.isascii() and name.isdigit())
