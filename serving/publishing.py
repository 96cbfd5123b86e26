"""Adds versions to a run, and removes them. No server can load part of a version."""

import shutil
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock

from sana.core.config import FORMAT_VERSION
from sana.core.disk import remove_whole, share_copies
from sana.core.errors import SanaError
from sana.core.files import atomic_file, move_into_place, write_json
from sana.core.run_folder import RECORD_FILE, UNFINISHED, RunFolder, trainable_files
from sana.serving.manifests import write_manifests
from sana.serving.model_info import read_info
from sana.serving.server_config import hold_to_version, write_server_config

_GRAPH_FILE = "saved_model.pb"
# Each folder of the run that gains a version, with the folder to copy there.
_Parts = dict[Path, Path]


def publish(
    run: RunFolder,
    model: Path,
    gpu_model: Path | None,
    record_files: Path,
    record: dict[str, Any],
) -> int:
    """Copies a model, and the files that describe its data, into the next version."""
    # The model goes last: until it is there, the other parts count for nothing.
    sources = {run.records: record_files, run.serving_gpu: gpu_model, run.serving: model}
    parts = {parent: source for parent, source in sources.items() if source}
    revision = read_info(model)["revision"]
    with publishing_lock(run):
        # TF Serving gives up on a number that it could not load, so none is used twice.
        abandoned = _marked(run)
        version = max([0, *run.versions(), *abandoned]) + 1
        _remove_files(run, version)
        record = record | {"format_version": FORMAT_VERSION, "version": version}
        record["revision"] = revision
        (_copy_in_place if is_on_fuse(run.path) else _rename_in)(run, version, parts, record)
        for number in abandoned:
            _remove_files(run, number)
            _mark(run, number).unlink()
        if abandoned:
            _offer_whole_version(run)
    return version


def publishing_lock(run: RunFolder) -> FileLock:
    return FileLock(run.path / ".publish-lock")


def is_newest_whole(run: RunFolder) -> bool:
    """TF Serving takes the highest number, whole or not, and serves nothing if it cannot load."""
    latest = max(run.versions(), default=0)
    return not any(number > latest and run.model(number).exists() for number in _marked(run))


def is_on_fuse(path: Path) -> bool:
    """Says whether `path` may be in a mounted bucket, where a folder cannot be renamed at once.

    On a flat bucket, Cloud Storage FUSE refuses, or moves the files one by one in any order.
    """
    path = path.resolve()
    kinds = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    kind = next((kinds[place] for place in (path, *path.parents) if place in kinds), "")
    # Vertex's mount need not show its kind inside a container.
    return kind.partition(".")[0] == "fuse" or path.is_relative_to("/gcs")


def _rename_in(run: RunFolder, version: int, parts: _Parts, record: dict[str, Any]) -> None:
    shutil.rmtree(run.staging, ignore_errors=True)
    try:
        for parent, source in parts.items():
            shutil.copytree(source, run.staging / parent.name)
        write_json(run.staging / run.records.name / RECORD_FILE, record)
        share_copies(run.serving, run.serving_gpu, run.records, run.staging)
        _write_deploy(run, parts)
        for parent in parts:
            move_into_place(run.staging / parent.name, parent / str(version))
    finally:
        shutil.rmtree(run.staging, ignore_errors=True)


def _copy_in_place(run: RunFolder, version: int, parts: _Parts, record: dict[str, Any]) -> None:
    """Our readers pass over a marked version. TF Serving cannot load one without its graph."""
    run.serving.mkdir(exist_ok=True)
    _mark(run, version).touch()
    try:
        hold_to_version(run.deploy, max(run.versions(), default=None))
        for parent, source in parts.items():
            ignore = shutil.ignore_patterns(_GRAPH_FILE)
            shutil.copytree(source, parent / str(version), ignore=ignore)
        write_json(run.record_folder(version) / RECORD_FILE, record)
        _write_deploy(run, parts)
        for parent, source in parts.items():
            if parent != run.records:
                with atomic_file(parent / str(version) / _GRAPH_FILE) as stream:
                    stream.write((source / _GRAPH_FILE).read_bytes())
    except BaseException:
        _remove_files(run, version)
        raise
    else:
        _mark(run, version).unlink()
    finally:
        _offer_whole_version(run)


def _offer_whole_version(run: RunFolder) -> None:
    hold_to_version(run.deploy, None if is_newest_whole(run) else max(run.versions(), default=None))


def _write_deploy(run: RunFolder, parts: _Parts) -> None:
    info = read_info(parts[run.serving])
    write_server_config(run.deploy, info)
    write_manifests(run.deploy, info.get("tensorflow"))


def _marked(run: RunFolder) -> list[int]:
    return [int(mark.stem) for mark in run.serving.glob(f"[0-9]*{UNFINISHED}")]


def _mark(run: RunFolder, version: int) -> Path:
    return run.model(version).with_suffix(UNFINISHED)


def _remove_files(run: RunFolder, version: int) -> None:
    for parent in (run.serving, run.serving_gpu, run.records):
        shutil.rmtree(parent / str(version), ignore_errors=True)


def remove_model(run: RunFolder, version: int) -> None:
    """Leaves the rest of the version's record, where later commands find labels and flags."""
    if is_on_fuse(run.path):
        _mark(run, version).touch()
        shutil.rmtree(run.model(version))
        _mark(run, version).unlink()
    else:
        remove_whole(run.model(version))
    shutil.rmtree(run.serving_gpu / str(version), ignore_errors=True)
    for path in trainable_files(run.record_folder(version)).values():
        path.unlink(missing_ok=True)


def rollback_target(run: RunFolder) -> int | None:
    """Returns the version that `sana rollback` would publish again."""
    latest = run.latest()
    current = run.record(latest).get("restored_from", latest)
    return max((version for version in run.versions() if version < current), default=None)


def roll_back(run: RunFolder, target: int | None) -> tuple[int, int]:
    """Publishes a copy of an earlier version, since servers take the highest number.

    Returns the version copied and the new one. Without a target, each call goes one further back.
    """
    versions = run.versions()
    if target is None:
        target = rollback_target(run)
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
