"""The layout of a run folder."""

import re
from pathlib import Path
from typing import Any

from sana.core.config import FORMAT_VERSION
from sana.core.errors import SanaError
from sana.core.files import atomic_file, read_versioned_json
from sana.core.migrations import upgrade_record
from sana.core.owned_folder import OwnedFolder
from sana.core.wording import shell_path

RECORD_FILE = "record.json"
TRAINABLE_FILE = "trainable.npz"
FROZEN_SUFFIX = ".frozen"  # A frozen encoder's weights lie beside a trainable model, under this.
TRAINED_KEYS_FILE = "trained_keys.npy"
REPORT_PAGE = "report.html"
AUDITS = "audits"
# While a version is being copied in place, `serving/<version>.unfinished` stands beside it.
UNFINISHED = ".unfinished"


class RunFolder(OwnedFolder):
    def __init__(self, path: str | Path):
        super().__init__(path, "run", "train", FORMAT_VERSION)
        self.report = self.path / REPORT_PAGE
        self.serving = self.path / "serving"
        self.serving_gpu = self.path / "serving-gpu"
        self.records = self.path / "records"
        self.deploy = self.path / "deploy"
        self.tensorboard = self.path / "tensorboard"
        self.checkpoints = self.path / "checkpoints"
        self.pipeline = self.path / "pipeline"
        self.states = self.path / "states"
        self.staging = self.path / ".staging"
        self.sources = self.path / ".sources"
        self.log = self.path / "train.log"

    def versions(self) -> list[int]:
        return model_versions(self.serving)

    def recorded_versions(self) -> list[int]:
        """Adds the versions whose models `sana prune` removed. Their labels and flags remain."""
        latest = max(self.versions(), default=0)
        recorded = [number for number in model_versions(self.records) if number <= latest]
        return [n for n in recorded if (self.record_folder(n) / RECORD_FILE).exists()]

    def latest(self) -> int:
        self.check_format()
        if versions := self.versions():
            return versions[-1]
        command = f"sana train DATA --out {shell_path(self.path)}"
        raise SanaError(f"{self.path} holds no published model; run `{command}`.")

    def model(self, version: int) -> Path:
        return self.serving / str(version)

    def logs(self, training: str) -> Path:
        """A training's TensorBoard folder is named for the version that it was to become."""
        planned = self.tensorboard / f"v{max(self.versions(), default=0) + 1}-{training}"
        return next(self.tensorboard.glob(f"v*-{training}"), planned)

    def record_folder(self, version: int) -> Path:
        return self.records / str(version)

    def record(self, version: int) -> dict[str, Any]:
        path = self.record_folder(version) / RECORD_FILE
        return upgrade_record(read_versioned_json(path, FORMAT_VERSION))

    def trainable_model(self, version: int | None = None) -> Path:
        path = self.record_folder(version or self.latest()) / TRAINABLE_FILE
        if not path.is_file():
            raise SanaError(f"{path} is missing; restore it from a copy, or train without --from.")
        return path

    def keep_report(self, folder: Path) -> str | None:
        """Copies in a training's report and audit, and returns the audit's path within the run."""
        audit = next(folder.glob(f"{AUDITS}/*"), None)
        # The user may have edited one that is there already.
        if audit and not (kept := self.path / AUDITS / audit.name).exists():
            kept.parent.mkdir(exist_ok=True)
            with atomic_file(kept) as stream:
                stream.write(audit.read_bytes())
        with atomic_file(self.report) as stream:
            stream.write((folder / REPORT_PAGE).read_bytes())
        return f"{AUDITS}/{audit.name}" if audit else None


class Records(RunFolder):
    """A run's `records/`, or one version's folder in it, apart from the rest of the run."""

    def __init__(self, path: Path):
        self._only = int(path.name) if (path / RECORD_FILE).is_file() else None
        records = path.parent if self._only else path
        super().__init__(records.parent)
        self.records = records

    def versions(self) -> list[int]:
        numbers = [self._only] if self._only else model_versions(self.records)
        return [n for n in numbers if (self.record_folder(n) / RECORD_FILE).is_file()]

    def check_format(self) -> None:
        if not self.versions():
            raise SanaError("--from holds no version; give the folder that `sana train` wrote.")


def records_uri(run: str) -> str:
    """Returns what to fetch for `Records`. `run` may name that already."""
    run = run.rstrip("/")
    return run if re.search(r"/records/[0-9]+$", run) else f"{run}/records"


def trainable_files(folder: Path) -> dict[str, Path]:
    """Returns, by name, the files of the trainable model in `folder`."""
    model = folder / TRAINABLE_FILE
    frozen = model.with_suffix(FROZEN_SUFFIX)
    return {model.name: model} | ({frozen.name: frozen} if frozen.exists() else {})


def model_folder(path: Path, version: int | None = None) -> Path:
    """`path` is a run, or a SavedModel copied out of one."""
    if version is None and (path / "saved_model.pb").is_file():
        return path
    run = RunFolder(path)
    latest = run.latest()
    if version is not None and version not in run.versions():
        choices = ", ".join(map(str, run.versions()))
        raise SanaError(f"{path} has no version {version}; use one of {choices}.")
    return run.model(version or latest)


def model_versions(folder: Path) -> list[int]:
    """Lists a TF Serving model directory's finished versions, oldest first."""
    if not folder.is_dir():
        return []
    entries = set(folder.iterdir())
    names = [e.name for e in entries if e.is_dir() and e.with_suffix(UNFINISHED) not in entries]
    return sorted(int(name) for name in names if name.isascii() and name.isdigit())
