import os
import resource
import signal
import stat
import subprocess
import sys

import pytest

from sana import SanaError
from sana.core import files
from sana.core.files import atomic_file, checked_destination


@pytest.fixture(params=["nameless", "named"])
def either_way(request, monkeypatch):
    """Some file systems have no nameless files."""
    if request.param == "named":
        monkeypatch.setattr(files, "_nameless_file", lambda _: None)


def write(path, content=b"new"):
    with atomic_file(checked_destination(path, [])) as stream:
        stream.write(content)


def python(script, *arguments, **options):
    start = "import os, pathlib, sys\nfrom sana.core.files import atomic_file\n"
    start += "with atomic_file(pathlib.Path(sys.argv[1])) as stream:\n stream.write(b'new')\n"
    return subprocess.run([sys.executable, "-c", start + script, *arguments], **options)


@pytest.mark.usefixtures("either_way")
def test_two_writers_leave_the_whole_of_one(tmp_path):
    with atomic_file(path := tmp_path / "out") as first:
        first.write(b"a" * 20_000)
        write(path, b"b" * 50_000)
        assert path.read_bytes() == b"b" * 50_000
        first.write(b"a")
    assert path.read_bytes() == b"a" * 20_001
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_the_mode_is_kept_from_the_first_byte(tmp_path, mode):
    (path := tmp_path / ("é" * 127)).touch()
    usual = path.stat().st_mode
    path.chmod(mode)
    with atomic_file(path) as stream:
        assert stat.S_IMODE(os.fstat(stream.fileno()).st_mode) == mode
    assert stat.S_IMODE(path.stat().st_mode) == mode
    write(tmp_path / "fresh")
    assert (tmp_path / "fresh").stat().st_mode == usual


@pytest.mark.usefixtures("either_way")
def test_a_failure_names_the_file_and_leaves_it_as_it_was(tmp_path):
    (path := tmp_path / "out").write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10**7, limits[1]))
    try:
        with pytest.raises(OSError, match="too large") as raised:
            write(path, bytes(10**7 + 1))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.filename == str(path)
    assert [found.read_text() for found in tmp_path.iterdir()] == ["old"]


def test_a_kill_leaves_nothing(tmp_path):
    if not (nameless := files._nameless_file(tmp_path)):
        pytest.skip("This file system has no nameless files.")
    nameless.close()
    (path := tmp_path / "out").write_text("old")
    assert python(" stream.flush(); os.kill(os.getpid(), 9)", path).returncode == -signal.SIGKILL
    assert [found.read_text() for found in tmp_path.iterdir()] == ["old"]


def test_a_link_is_followed_and_another_hard_link_keeps_its_content(tmp_path):
    (link := tmp_path / "link").symlink_to("target")
    write(link, b"old")
    os.link(tmp_path / "target", tmp_path / "backup")
    write(link)
    assert link.is_symlink()
    assert [(tmp_path / name).read_text() for name in ("target", "backup")] == ["new", "old"]


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(pipe)
        assert reader.read() == b"new"
    assert pipe.is_fifo()


def test_standard_output_by_name_keeps_what_the_shell_appends_to(tmp_path):
    (log := tmp_path / "log").write_text("old ")
    with log.open("ab") as appended:
        python("", "/dev/stdout", stdout=appended, check=True)
        write(f"/dev/fd/{appended.fileno()}", b" more")
    assert log.read_text() == "old new more"


def test_an_input_is_refused_under_any_name(tmp_path):
    (folder := tmp_path / "data").mkdir()
    (source := folder / "in.csv").write_text("text")
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "folder").symlink_to(folder)
    os.link(source, tmp_path / "hard")
    with source.open("ab") as opened:
        names = ["soft", "hard", "folder/in.csv", "data/../data/in.csv"]
        names = [*(tmp_path / name for name in names), f"/dev/fd/{opened.fileno()}"]
        for output, given in [*((a, b) for a in names for b in names), (source, folder)]:
            with pytest.raises(SanaError, match="is the input file"):
                checked_destination(output, [None, tmp_path / "absent", given])
    assert checked_destination(folder / "out.csv", [source, folder]) == folder / "out.csv"


@pytest.mark.parametrize("name", ["", "absent/out", "new/", "loop", "closed"])
def test_what_cannot_be_a_file_is_refused(tmp_path, name):
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "closed").symlink_to("/dev/fd/987654")
    with pytest.raises(SanaError, match="name a file in a folder that exists"):
        checked_destination(f"{tmp_path}/{name}", [])
