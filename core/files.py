"""Writes that are whole or absent, and digests of content."""

import errno
import hashlib
import json
import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from sana.core.errors import SanaError

_DESCRIPTORS = Path("/proc/self/fd" if sys.platform == "linux" else "/dev/fd")
_ACCESS_LIST = "system.posix_acl_access"


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Yields a stream whose content replaces `path` only if the block finishes.

    The file keeps its permissions. Of several writers at once, the last to finish wins.
    A pipe, a device or a name such as /dev/stdout cannot be replaced, and is written to.
    """
    if is_stream(path):
        number = _descriptor(path)
        # Opening /dev/stdout anew would empty a file that the shell is appending to.
        with path.open("wb") if number is None else os.fdopen(os.dup(number), "wb") as stream:
            yield stream
        return
    partial = path.with_name(f".{path.name[:40]}.{secrets.token_hex(8)}.partial")
    try:
        nameless = _nameless_file(path.parent)
        with nameless or partial.open("xb") as stream:
            _copy_permissions(path, stream.fileno())
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            if nameless:  # Python follows this link only if it is given a folder's descriptor.
                os.link(_DESCRIPTORS / str(stream.fileno()), partial, src_dir_fd=stream.fileno())
        partial.replace(path)
    except OSError as error:
        is_ours = str(partial) in (str(error.filename), str(error.filename2))
        if is_ours or error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def checked_destination(output: str | Path, inputs: Iterable[str | Path | None]) -> Path:
    """Returns where `atomic_file` should write a user's --output, which may be a link.

    It refuses any of `inputs` under any name, and any file in a folder that is among them.
    """
    path = Path(output)
    if is_stream(path):
        is_writable = os.access(path, os.W_OK)
    else:
        path = Path(os.path.realpath(path))
        is_file = path.is_file() or not os.path.lexists(path)
        in_folder = path.parent.is_dir() and path.parent != _DESCRIPTORS.resolve()
        if str(output).endswith("/") or not (is_file and in_folder):
            raise SanaError(
                f"--output {output} cannot be written; name a file in a folder that exists."
            )
        is_writable = all(os.access(p, os.W_OK) for p in (path, path.parent) if p.exists())
    if is_among(path, inputs):
        raise SanaError(
            f"--output {output} is the input file, or another that this command reads; name "
            "another, so that it is kept."
        )
    if not is_writable:
        raise SanaError(f"--output {output} or its folder is read-only; name another file.")
    return path


def is_among(path: Path, inputs: Iterable[str | Path | None]) -> bool:
    """Says whether a regular file is one of `inputs`, or lies in one. "-" is standard input."""
    if not path.is_file():
        return False
    places = [path, *path.resolve().parents]
    for source in filter(None, inputs):
        with suppress(OSError, ValueError):
            found = os.fstat(0) if source == "-" else Path(source).stat()
            if any(os.path.samestat(found, place.stat()) for place in places):
                return True
    return False


def is_stream(path: Path) -> bool:
    """Says whether `path` is a pipe, a device or one of this process's open files."""
    return path.is_fifo() or path.is_char_device() or _descriptor(path) is not None


def _descriptor(path: Path) -> int | None:
    """Returns the number behind a name such as /dev/stdout or /dev/fd/3."""
    for _ in range(40):  # Links may form a loop.
        is_link = path.is_symlink()
        # On macOS a descriptor is a file in that folder, and not a link.
        if (is_link or path.exists()) and path.parent.resolve() == _DESCRIPTORS.resolve():
            return int(path.name) if path.name.isdigit() else None
        if not is_link:
            break
        path = path.parent / path.readlink()
    return None


def _nameless_file(folder: Path) -> BinaryIO | None:
    """Returns a file that even a kill cannot leave behind, where the file system has them."""
    if hasattr(os, "O_TMPFILE") and _DESCRIPTORS.is_dir():
        with suppress(OSError):
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _copy_permissions(path: Path, descriptor: int) -> None:
    """Copies as much of the owner, the group, the mode and any access list as is allowed."""
    if not path.is_file():
        return
    old = path.stat()
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError):
            os.fchown(descriptor, owner, group)
    with suppress(OSError):
        os.fchmod(descriptor, old.st_mode & 0o777)
        if hasattr(os, "setxattr"):  # Only on Linux.
            os.setxattr(descriptor, _ACCESS_LIST, os.getxattr(path, _ACCESS_LIST))


def move_into_place(folder: Path, destination: Path) -> None:
    """Renames a finished folder, after flushing it so that a power cut cannot leave it hollow."""
    for path in [*folder.rglob("*"), folder]:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    destination.parent.mkdir(parents=True, exist_ok=True)
    folder.rename(destination)


def write_json(path: Path, value: Any) -> None:
    with atomic_file(path) as stream:
        stream.write(json.dumps(value, indent=1).encode() + b"\n")


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)


def read_versioned_json(path: Path, newest: int) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
        if value["format_version"] <= newest:
            return value
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise SanaError(
            f"{path} is missing or damaged ({error}); restore it from a copy."
        ) from None
    raise SanaError(
        f"{path} has format version {value['format_version']}, and this release reads up to "
        f"{newest}; upgrade sana-text."
    )


def digest(*parts: Any) -> str:
    """Digests JSON values and buffers such as contiguous arrays."""
    total = hashlib.sha256()
    for part in parts:
        try:
            content = memoryview(part)
        except TypeError:
            content = memoryview(json.dumps(part, sort_keys=True).encode())
        total.update(hashlib.sha256(content).digest())
    return total.hexdigest()[:24]


def file_digest(path: Path) -> str:
    total = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            total.update(block)
    return total.hexdigest()[:24]
