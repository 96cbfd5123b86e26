"""Adds versions to a run. A version appears whole, by one rename, and none is ever removed."""

import shutil
from pathlib import Path
from typing import Any

from filelock import FileLock

from sana.core.errors import SanaError
from sana.core.files import move_into_place, write_json
from sana.core.run_folder import FORMAT_VERSION, RECORD_FILE, RunFolder
from sana.serving.server_config import write_server_config


def publish(
    run: RunFolder,
    model: Path,
    gpu_model: Path | None,
    record_files: Path,
    record: dict[str, Any],
) -> int:
    """Copies a model, and the files that describe its data, into the next version."""
    with FileLock(run.path / ".publish-lock"):
        version = max(run.versions(), default=0) + 1
        shutil.rmtree(run.staging, ignore_errors=True)
        try:
            # The model goes last: until it is there, the other parts count for nothing.
            parts = [
                (record_files, run.records),
                (gpu_model, run.serving_gpu),
                (model, run.serving),
            ]
            for source, parent in parts:
                shutil.rmtree(parent / str(version), ignore_errors=True)
                if source:
                    shutil.copytree(source, run.staging / parent.name)
            record = record | {"format_version": FORMAT_VERSION, "version": version}
            write_json(run.staging / run.records.name / RECORD_FILE, record)
            write_server_config(run.deploy)
            for source, parent in parts:
                if source:
                    move_into_place(run.staging / parent.name, parent / str(version))
        finally:
            shutil.rmtree(run.staging, ignore_errors=True)
    return version


def roll_back(run: RunFolder, target: int | None) -> tuple[int, int]:
    """Publishes a copy of an earlier version, since servers take the highest number.

    Returns the version copied and the new one. Without a target, each call goes one further back.
    """
    latest, versions = run.latest(), run.versions()
    if target is None:
        current = run.record(latest).get("restored_from", latest)
        target = max((version for version in versions if version < current), default=None)
    if target is None or target not in versions[:-1]:
        which = "no earlier version" if target is None else f"no earlier version {target}"
        raise SanaError(
            f"{run.path} has {which} to go back to; its versions are "
            f"{', '.join(map(str, versions))}. Name an earlier one with --to, or train again."
        )
    record = run.record(target)
    record.setdefault("restored_from", target)
    gpu_model = run.serving_gpu / str(target)
    files = run.record_folder(target)
    return target, publish(
        run, run.model(target), gpu_model if gpu_model.exists() else None, files, record
    )
