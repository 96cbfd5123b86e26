import tarfile
from pathlib import Path

import pytest


@pytest.fixture
def stored(request, tmp_path, monkeypatch):
    """Unpacks a fresh copy of the module's FORMAT, and makes it the working directory."""
    name = f"format_{getattr(request.module, 'FORMAT', 1)}.tar.xz"
    with tarfile.open(Path(__file__).with_name(name)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
