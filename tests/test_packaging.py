import shutil
import subprocess
import sys
import zipfile

from support import ROOT

SOURCES = [
    "analysis",
    "cli",
    "components",
    "core",
    "corpus",
    "models",
    "pipeline",
    "serving",
    "training",
]


def test_the_wheel_holds_every_source_file_and_the_pins(tmp_path):
    copy = tmp_path / "checkout"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "runs", "build", "__pycache__"))
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, copy]
    subprocess.run(command, check=True, capture_output=True)
    wheel = zipfile.ZipFile(next(tmp_path.glob("*.whl")))
    files = [*copy.glob("*.py"), *(path for name in SOURCES for path in (copy / name).rglob("*.*"))]
    expected = {f"sana/{path.relative_to(copy)}" for path in files if "deploy" not in path.parts}
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
    metadata = wheel.read(next(name for name in wheel.namelist() if name.endswith("METADATA")))
    for pin in (b"tfx[kfp]==1.16.0", b"apache-beam==2.59.0", b"setuptools<80"):
        assert pin in metadata
