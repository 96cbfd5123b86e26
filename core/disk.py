"""Keeps a run small: one copy of equal files, and caches of bounded size."""

import filecmp
import os
import secrets
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

STALE_CACHE_BYTES = 128 << 20  # What a cache keeps, beyond what the present training uses.
_SHARED_BYTES = 1 << 20  # Smaller files gain little, and people edit some of them in place.


def share_copies(*folders: Path) -> None:
    """Makes large files with the same bytes hard links to the first, where the system allows.

    Every name still leads to the whole file, so any folder can be copied, moved or deleted.
    """
    distinct = defaultdict[tuple[int, ...], list[Path]](list)
    for path, status in _files(folders):
        if status.st_size < _SHARED_BYTES:
            continue
        # A link must not change who may read a file.
        alike = distinct[
            status.st_size, status.st_dev, status.st_mode, status.st_uid, status.st_gid
        ]
        with suppress(OSError):
            if any(map(path.samefile, alike)):
                continue
            if first := next((other for other in alike if _has_same_bytes(path, other)), None):
                _replace_by_link(path, first)
            else:
                alike.append(path)


def disk_bytes(*paths: Path) -> int:
    """Counts a file once, however many names it has."""
    return sum(_sizes(paths).values())


def mark_used(entry: Path) -> None:
    with suppress(OSError):
        os.utime(entry)


def trim_cache(entries: Iterable[Path], used_since: float, kept: Iterable[Path] = ()) -> None:
    """Removes the entries that have gone unused longest, once such entries pass the limit.

    A file that also lies in a folder of `kept`, or in a newer entry, takes no space of its own.
    """
    used: dict[Path, float] = {}
    for entry in entries:
        with suppress(FileNotFoundError):
            used[entry] = entry.stat().st_mtime
    stale = sorted((e for e in used if used[e] < used_since), key=used.__getitem__, reverse=True)
    counted, size = set(_sizes([*kept, *(used.keys() - stale)])), 0
    for entry in stale:
        own = {file: length for file, length in _sizes([entry]).items() if file not in counted}
        counted.update(own)
        size += sum(own.values())
        if size > STALE_CACHE_BYTES:
            with suppress(OSError):
                remove_whole(entry)


def remove_whole(path: Path) -> None:
    """Renames a folder first, so that a kill cannot leave a part of it under its own name."""
    if not path.is_dir():
        path.unlink(missing_ok=True)
        return
    doomed = path.with_name(".removed")
    shutil.rmtree(doomed, ignore_errors=True)
    shutil.rmtree(path.rename(doomed) if path != doomed else doomed, ignore_errors=True)


def _sizes(paths: Iterable[Path]) -> dict[tuple[int, int], int]:
    return {(status.st_dev, status.st_ino): status.st_size for _, status in _files(paths)}


def _files(paths: Iterable[Path]) -> Iterator[tuple[Path, os.stat_result]]:
    for root in paths:
        # Unlike `rglob`, this passes over a folder that another command has just removed.
        inside = [Path(folder, name) for folder, _, names in os.walk(root) for name in names]
        for path in [root] if root.is_file() else sorted(inside):
            with suppress(FileNotFoundError):
                yield path, path.lstat()


def _has_same_bytes(path: Path, other: Path) -> bool:
    filecmp.clear_cache()  # It would trust an earlier answer while sizes and times stay the same.
    return filecmp.cmp(path, other, shallow=False)


def _replace_by_link(path: Path, target: Path) -> None:
    link = path.with_name(f".{secrets.token_hex(8)}.link")
    try:
        link.hardlink_to(target)
        link.replace(path)
    finally:
        link.unlink(missing_ok=True)
