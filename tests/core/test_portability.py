"""Calls that only Linux with glibc has are skipped elsewhere."""

import os
import stat
from types import SimpleNamespace

from sana.core.files import atomic_file
from sana.core.memory import return_memory


def test_memory_is_trimmed_only_where_the_c_library_can(monkeypatch):
    calls = []
    for library in (SimpleNamespace(), SimpleNamespace(malloc_trim=calls.append)):
        monkeypatch.setattr("ctypes.CDLL", lambda name, library=library: library)
        return_memory()
    assert calls == [0]


def test_a_file_is_replaced_without_extended_attributes_or_nameless_files(tmp_path, monkeypatch):
    for name in ("setxattr", "getxattr", "O_TMPFILE"):
        monkeypatch.delattr(os, name, raising=False)
    (path := tmp_path / "report.html").write_text("old")
    path.chmod(0o640)
    with atomic_file(path) as stream:
        stream.write(b"new")
    assert (path.read_text(), stat.S_IMODE(path.stat().st_mode)) == ("new", 0o640)
    assert list(tmp_path.iterdir()) == [path]
