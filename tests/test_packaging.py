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
    "runs",
    "serving",
    "steps",
    "studies",
    "training",
    "workbench",
]


def test_the_image_is_built_from_every_source_and_runs_as_no_root():
    allowed = {line[1:] for line in (ROOT / ".dockerignore").read_text().split() if line[0] == "!"}
    assert {*SOURCES, *(path.name for path in ROOT.glob("*.py"))} <= allowed
    lines = (ROOT / "Dockerfile").read_text().splitlines()
    assert [line for line in lines if line.startswith("USER")] == ["USER 1000:1000"]


def test_importing_sana_keeps_any_process_from_taking_the_whole_gpu():
    name = "TF_FORCE_GPU_ALLOW_GROWTH"
    script = f"import os; os.environ.pop({name!r}, 0); import sana; print(os.environ[{name!r}])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "true\n"


def test_the_wheel_holds_every_source_file_and_the_pins(tmp_path):
    copy = tmp_path / "checkout"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "demo", "build", "__pycache__"))
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, copy]
    subprocess.run(command, check=True, capture_output=True)
    wheel = zipfile.ZipFile(next(tmp_path.glob("*.whl")))
    files = [*copy.glob("*.py"), *(path for name in SOURCES for path in (copy / name).rglob("*"))]
    files = [path for path in files if path.is_file()]
    expected = {f"sana/{path.relative_to(copy)}" for path in files}
    assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
    metadata = wheel.read(next(name for name in wheel.namelist() if name.endswith("METADATA")))
    required = [line for line in metadata.decode().splitlines() if line.startswith("Requires-Dist")]
    for pin in ("tfx[kfp]==1.16.0", "apache-beam==2.59.0", "setuptools<80"):
        assert any(pin in line and 'extra == "pipeline"' in line for line in required)
    plain = [line for line in required if "extra ==" not in line]
    assert any("tensorflow==" in line for line in plain)
    assert not any(name in line for line in plain for name in ("tfx", "beam", "kfp"))
