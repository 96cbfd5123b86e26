"""Prediction as a Beam job: rows are cut into shards, and each shard becomes one output file."""

import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from sana.core import events
from sana.core.errors import SanaError
from sana.core.files import digest, write_json
from sana.corpus.reading.row import Row

SUCCESS_FILE, _UNFINISHED, _OUTPUTS = "_SUCCESS", ".unfinished", "predictions-*-of-*"
_SHARD_ROWS, _SHARD_CHARACTERS = 20_000, 5_000_000
Shard = list[tuple[Row, str]]  # Each row with its file and line.
# Writes a shard's answers whole to a path, and returns some counts. It must be picklable.
Answering = Callable[[Shard, Path], dict[str, int]]


def predict_in_shards(
    rows: Iterable[tuple[Row, str]],
    answering: Answering,
    name: str,
    out: Path,
    suffix: str,
    beam_args: Sequence[str],
) -> Counter[str]:
    """Returns the summed counts, with `files`.

    `name` stands for all that decides an answer besides its row. After a failure, a call with the
    same name keeps the shards that were finished.
    """
    from sana.components.beam_workers import BeamWorkers

    totals, parts = Counter[str](), list[Path]()

    def shards() -> Iterator[Shard]:
        for shard in _cut(rows):
            totals["files"] += 1
            yield shard

    def take(result: tuple[Path, dict[str, int]]) -> None:
        parts.append(result[0])
        totals.update(result[1])
        events.progress("Predicting", len(parts), totals["files"])

    with _unfinished(out) as folder:
        work = _Work(answering, name, folder, suffix)
        try:
            BeamWorkers(beam_args, str(folder)).each("Predict", work, shards(), take)
        except (SanaError, OSError):
            raise
        except Exception as error:  # Each runner has its own kinds, with a traceback inside.
            cause = str(error).strip().rpartition("\n")[2][:300] or type(error).__name__
            raise SanaError(
                f"The job stopped ({cause}). Check the workers and the disk; the same command "
                "then goes on from the files that were finished."
            ) from None
        for number, part in enumerate(parts):
            part.replace(out / f"predictions-{number:05}-of-{len(parts):05}{suffix}")
        (out / SUCCESS_FILE).touch()
    return totals


@dataclass(frozen=True)
class _Work:
    answering: Answering
    name: str
    folder: Path
    suffix: str

    def __call__(self, shard: Shard) -> tuple[Path, dict[str, int]]:
        """A runner may repeat a shard. It then writes the same file, so no row is doubled."""
        content = digest(self.name, [(row.line, row.id, row.text, place) for row, place in shard])
        part, counts = self.folder / f"{content}{self.suffix}", self.folder / f"{content}.counts"
        if not (part.exists() and counts.exists()):
            write_json(counts, self.answering(shard, part))
        return part, json.loads(counts.read_bytes())


def _cut(rows: Iterable[tuple[Row, str]]) -> Iterator[Shard]:
    shard, characters = Shard(), 0
    for row, place in rows:
        shard.append((row, place))
        characters += len(row.text)
        if len(shard) == _SHARD_ROWS or characters >= _SHARD_CHARACTERS:
            yield shard
            shard, characters = [], 0
    if shard:
        yield shard


def check_output_folder(out: Path) -> None:
    """Allows a new or empty folder, or one that a failed job left."""
    if not out.exists():
        return
    entries = set(out.iterdir()) - {out / "lost+found"} if out.is_dir() else {out}
    if out / _UNFINISHED in entries:
        entries -= {out / _UNFINISHED, *out.glob(_OUTPUTS)}
    if entries:
        raise SanaError(f"{out} is not empty, so it is left alone; give --out a new folder.")


@contextmanager
def _unfinished(out: Path) -> Iterator[Path]:
    """Holds the folder for the job's own files, and removes it if the job finishes."""
    check_output_folder(out)
    (folder := out.resolve() / _UNFINISHED).mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / "lock").acquire(timeout=0)
    except Timeout:
        raise SanaError(f"Another job is writing to {out}; give --out another folder.") from None
    with held:
        for left in out.glob(_OUTPUTS):  # A kill came between two renames.
            left.unlink()
        for left in folder.glob("shards-*"):
            shutil.rmtree(left)
        yield folder
    shutil.rmtree(folder)
