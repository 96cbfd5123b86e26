"""`sana prune`: removes a run's old models, and on request its caches."""

import shutil
from contextlib import ExitStack
from dataclasses import dataclass

from sana.core import events
from sana.core.disk import disk_bytes, remove_whole, share_copies
from sana.core.errors import SanaError
from sana.core.run_folder import RunFolder
from sana.serving.publishing import publishing_lock, remove_model, rollback_target
from sana.serving.server_config import configured_versions


@dataclass(frozen=True, kw_only=True)
class Pruned:
    removed: list[int]
    kept: dict[int, str]  # Each remaining version, with the reason.
    bytes_before: int
    bytes_after: int  # A dry run does not change it.


def prune_run(run: RunFolder, keep: int, caches: bool, force: bool, dry_run: bool) -> Pruned:
    if keep < 1:
        raise SanaError(f"--keep is {keep}; give 1 or more, since the newest version always stays.")
    run.latest()
    before = disk_bytes(run.path)
    # A training reads only the newest model, so it can go on. It waits here to publish.
    with publishing_lock(run):
        kept = _kept_versions(run, keep, force)
        removed = [version for version in run.versions() if version not in kept]
        if not dry_run:
            for version in removed:
                remove_model(run, version)
            share_copies(run.serving, run.serving_gpu, run.records)
    if not dry_run:
        _tidy_caches(run, clear=caches)
    after = before if dry_run else disk_bytes(run.path)
    return Pruned(removed=removed, kept=kept, bytes_before=before, bytes_after=after)


def _kept_versions(run: RunFolder, keep: int, force: bool) -> dict[int, str]:
    versions = run.versions()
    reasons = dict.fromkeys(versions[-keep:], "recent")
    if not force:
        # A server that could not load the newest version is still on the one before.
        reasons |= dict.fromkeys(versions[-2:], "served until the newest has loaded")
        if target := rollback_target(run):
            reasons[target] = "needed for a rollback"
        named = configured_versions(run.deploy, versions)
        reasons |= dict.fromkeys(named, "served by deploy/models.config")
    reasons[versions[-1]] = "served"
    return dict(sorted(reasons.items()))


def _tidy_caches(run: RunFolder, clear: bool) -> None:
    with ExitStack() as stack:
        try:
            stack.enter_context(run.locked())
        except SanaError:
            if clear:
                events.warn(f"Another command is using {run.path}, so its caches were left.")
            return
        shutil.rmtree(run.sources, ignore_errors=True)  # A kill can leave it.
        if clear:
            remove_whole(run.pipeline)
            shutil.rmtree(run.states, ignore_errors=True)
        share_copies(run.serving, run.records, run.pipeline)
