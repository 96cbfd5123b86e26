"""Gives the classes of different versions the same names, so that they can be compared."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

from sana.core.run_folder import RunFolder
from sana.corpus.labels import label_key
from sana.corpus.renaming import UNCHANGED, Renaming
from sana.runs.reading import run_of
from sana.serving.model_info import read_info


class SharedNames(NamedTuple):
    """What to apply to each model's answers, and to the labels of a file."""

    old: Renaming = UNCHANGED
    new: Renaming = UNCHANGED
    labels: Renaming = UNCHANGED


def stored_renames(run: RunFolder, version: int) -> dict[str, str]:
    return run.record(version).get("config", {}).get("data", {}).get("renamed", {})


def renaming_since(run: RunFolder, first: int, last: int, classes: Sequence[str]) -> Renaming:
    """Takes the names of version `first` to those of version `last`, which has these `classes`."""
    later = [n for n in run.recorded_versions() if first < n <= last]
    return _toward([stored_renames(run, version) for version in later], classes)


def shared_names(old: Path, new: Path) -> SharedNames:
    """Takes two SavedModels. A rename counts whichever of them has it, as after a rollback."""
    infos: list[dict[str, Any]] = [read_info(old), read_info(new)]
    (own, latest), classes = (info.get("renamed", {}) for info in infos), infos[1]["classes"]
    forward, runs = Renaming(latest), [run_of(old), run_of(new)]
    if runs[0] and runs[1] and runs[0].path == runs[1].path and int(old.name) < int(new.name):
        forward = renaming_since(runs[0], int(old.name), int(new.name), classes)
    known, whole = set(map(label_key, classes)), Renaming(own).then(forward).table
    back = {former: name for former, name in whole.items() if label_key(name) not in known}
    labels = {former: name for former, name in whole.items() if label_key(former) not in known}
    return SharedNames(forward, Renaming(back), Renaming(labels | back))


def _toward(tables: Sequence[Mapping[str, str]], classes: Sequence[str]) -> Renaming:
    """Leaves out a rename that was rolled back, so that its old name is a class again."""
    whole = reduce(Renaming.then, map(Renaming, tables), UNCHANGED).table
    kept = set(map(label_key, classes)) - set(map(label_key, whole.values()))
    return Renaming({old: new for old, new in whole.items() if label_key(old) not in kept})
