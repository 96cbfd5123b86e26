"""The SQLite file that keeps a session. Rows are only ever added to it."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from sana.core.errors import SanaError
from sana.workbench.draft import Patch
from sana.workbench.errors import NotKeptError

LOG_FORMAT = 1
_TABLES = {
    "texts": "id INTEGER PRIMARY KEY, text TEXT",
    "edits": "revision INTEGER PRIMARY KEY, at TEXT, kind TEXT, summary TEXT, key TEXT UNIQUE, "
    "details TEXT, patch TEXT, inverse TEXT",
    # What the model found at a revision. Of two notes of one kind, the later counts.
    "notes": "kind TEXT, revision INTEGER, value TEXT",
}
_PATCH = TypeAdapter(Patch)


class Logged(NamedTuple):
    revision: int
    at: str
    kind: str
    summary: str


class Log:
    def __init__(self, path: Path):
        self.path, self._lock = path, threading.Lock()
        try:
            self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            self._db.execute("PRAGMA synchronous = EXTRA")
            [(version,)] = self._db.execute("PRAGMA user_version")
        except sqlite3.Error as error:
            raise self._unreadable(error) from None
        if version > LOG_FORMAT:
            raise SanaError(
                f"{path} has format version {version}, and this release reads up to "
                f"{LOG_FORMAT}; upgrade sana-text."
            )
        if not version:
            self._create()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def texts(self) -> list[str]:
        """Returns every text that the session has had. A text's id is its place here."""
        return [text for (text,) in self._rows("SELECT text FROM texts ORDER BY id")]

    def add_texts(self, texts: Iterable[tuple[int, str]]) -> None:
        with self._transaction():
            self._db.executemany("INSERT INTO texts VALUES (?, ?)", texts)

    def append(
        self, kind: str, summary: str, key: str | None, details: Any, patch: Patch, inverse: Patch
    ) -> int:
        """Returns the edit's revision, once the edit is on the disk."""
        at = datetime.now(timezone.utc).isoformat(timespec="seconds")
        patches = (_PATCH.dump_json(part).decode() for part in (patch, inverse))
        with self._transaction():
            [(revision,)] = self._db.execute("SELECT coalesce(max(revision) + 1, 0) FROM edits")
            values = revision, at, kind, summary, key, json.dumps(details), *patches
            self._db.execute("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)
        return revision

    def edits(self, first: int, last: int) -> list[Logged]:
        query = "SELECT revision, at, kind, summary FROM edits WHERE revision BETWEEN ? AND ?"
        return [Logged(*row) for row in self._rows(f"{query} ORDER BY revision", first, last)]

    def with_key(self, key: str) -> Logged | None:
        rows = self._rows("SELECT revision, at, kind, summary FROM edits WHERE key = ?", key)
        return Logged(*rows[0]) if rows else None

    def details(self, *kinds: str) -> dict[int, Any]:
        """Returns the details of the edits of some kinds, by revision and oldest first."""
        query = f"SELECT revision, details FROM edits WHERE kind IN ({','.join('?' * len(kinds))})"
        return {n: json.loads(value) for n, value in self._rows(f"{query} ORDER BY 1", *kinds)}

    def kinds(self) -> list[str]:
        return [kind for (kind,) in self._rows("SELECT kind FROM edits ORDER BY revision")]

    def patches(self) -> Iterator[Patch]:
        rows = self._rows("SELECT patch FROM edits ORDER BY revision")
        return (_PATCH.validate_json(patch) for (patch,) in rows)

    def patch_and_inverse(self, revision: int) -> tuple[Patch, Patch]:
        [both] = self._rows("SELECT patch, inverse FROM edits WHERE revision = ?", revision)
        return _PATCH.validate_json(both[0]), _PATCH.validate_json(both[1])

    def note(self, kind: str, revision: int, value: Any) -> None:
        """A note is nobody's work, so a full disk may lose it."""
        with suppress(NotKeptError), self._transaction():
            values = kind, revision, json.dumps(value)
            self._db.execute("INSERT INTO notes VALUES (?, ?, ?)", values)

    def notes(self, kind: str) -> dict[int, Any]:
        query = "SELECT revision, value FROM notes WHERE kind = ? ORDER BY revision, rowid"
        return {revision: json.loads(value) for revision, value in self._rows(query, kind)}

    def _create(self) -> None:
        with self._transaction():
            for table, columns in _TABLES.items():
                self._db.execute(f"CREATE TABLE {table} ({columns})")
                for action in ("UPDATE", "DELETE"):
                    self._db.execute(
                        f"CREATE TRIGGER no_{action}_{table} BEFORE {action} ON {table} "
                        "BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END"
                    )
            self._db.execute(f"PRAGMA user_version = {LOG_FORMAT}")

    def _rows(self, query: str, *values: object) -> list[Any]:
        try:
            with self._lock:
                return self._db.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise self._unreadable(error) from None

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._lock, self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield
        except sqlite3.Error as error:
            raise NotKeptError(
                f"This was not kept, since {self.path} cannot be written ({error}). Earlier edits "
                "are safe. Free some space on that disk, and try again."
            ) from None

    def _unreadable(self, error: sqlite3.Error) -> SanaError:
        return SanaError(f"{self.path} cannot be read ({error}); restore it from a copy.")
