"""Copies the Compose and Kubernetes manifests into a run, with a TF Serving that suits it."""

import re
from pathlib import Path

from sana.core import events
from sana.core.files import atomic_file

_TEMPLATES = Path(__file__).with_name("deploy")
# TF Serving's releases. It has none for TensorFlow 2.21, which gets the newest.
_TAGS = ("2.16.1", "2.17.1", "2.18.1", "2.19.1", "2.20.0")
_TAG = re.compile(r"(tensorflow/serving:(?:\$\{TF_SERVING_VERSION:-)?|newTag: )(\d+\.\d+\.\d+)")


def server_tag(tensorflow: str) -> str:
    """Returns the oldest TF Serving that is no older than this TensorFlow."""
    return next((tag for tag in _TAGS if _release(tag) >= _release(tensorflow)), _TAGS[-1])


def write_manifests(folder: Path, tensorflow: str | None) -> None:
    """A tag never goes down, since a server loads older exports. An edited file stays as it is.

    `tensorflow` made the export. Those of formats 1 and 2 do not say, and change no tag.
    """
    needed, raised = server_tag(tensorflow) if tensorflow else _TAGS[0], False
    for source in sorted(_TEMPLATES.rglob("*.yaml")):
        path, template = folder / source.relative_to(_TEMPLATES), source.read_text("utf-8")
        if path.exists():
            before = path.read_text("utf-8", "replace")
            if all(_release(tag) >= _release(needed) for _, tag in _TAG.findall(before)):
                continue
            if _with_tag(before, needed) != _with_tag(template, needed):
                events.warn(f"This version needs TF Serving {needed}; change the tag in {path}.")
                continue
            raised = True
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(path) as stream:
            stream.write(_with_tag(template, needed).encode())
    if raised:
        events.warn(f"This version needs TF Serving {needed}; apply the files in {folder} again.")


def _with_tag(manifest: str, tag: str) -> str:
    return _TAG.sub(rf"\g<1>{tag}", manifest)


def _release(version: str) -> list[int]:
    return [int(part) for part in version.split(".")[:2]]
