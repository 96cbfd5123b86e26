"""A folder that one of our commands writes: marked as ours, and held by one command at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from sana.core.errors import SanaError
from sana.core.files import read_versioned_json, write_json

_LOCK = ".sana-lock"


class OwnedFolder:
    def __init__(self, path: str | Path, kind: str, command: str, format_version: int):
        self.path = Path(path)
        self._kind, self._command, self._format_version = kind, command, format_version
        self._marker = self.path / f"sana-{kind}.json"

    def is_ours(self) -> bool:
        return self._marker.is_file()

    def check_format(self) -> None:
        if not self.is_ours():
            raise SanaError(
                f"{self.path} is not a SANA {self._kind}; give the folder that "
                f"`sana {self._command} --out` wrote."
            )
        read_versioned_json(self._marker, self._format_version)

    def check_usable(self) -> None:
        """Refuses a path that holds anything else."""
        # What a kill can leave before the marker is written, and what a fresh volume holds.
        harmless = {_LOCK, "lost+found", ".DS_Store"}
        harmless |= {left.name for left in self.path.glob(f".{self._marker.name}*.partial")}
        if self.is_ours():
            self.check_format()
        elif self.path.exists() and (
            not self.path.is_dir() or {entry.name for entry in self.path.iterdir()} - harmless
        ):
            raise SanaError(
                f"{self.path} exists and is not a SANA {self._kind}, so it is left alone; "
                "give --out a new or empty folder."
            )

    def create(self) -> None:
        self.check_usable()
        self.path.mkdir(parents=True, exist_ok=True)
        if not self.is_ours():
            write_json(self._marker, {"format_version": self._format_version})

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Creates the folder and holds it. The system frees the lock when the process dies."""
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
