"""The command of every compiled task: TFX's own entry point, made to work on Kubeflow 2.

Its launcher passes input artifacts without their types, adds an output of its own, and stages
object-store URIs as local files that TFX knows nothing about. Vertex does none of this.
"""

import argparse
import contextlib
import json
import logging
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sana.core import events
from sana.core.errors import SanaError
from sana.core.start_up import collect_garbage_less_often
from sana.models.encoders.transformer.checkpoint import MODELS_VARIABLE
from sana.pipeline.cluster import staged_path

Json = dict[str, Any]
# The input that holds pretrained models. TFX never sees it: its Trainer has no place for one.
MODELS_INPUT = "pretrained_models"


def run_task(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("target", choices=["kubeflow", "vertex"])
    parser.add_argument("--gpus", type=int, default=0)
    parser.add_argument("--models")
    parser.add_argument("--executor_class_path", required=True)
    parser.add_argument("--json_serialized_invocation_args", required=True)
    parser.add_argument("--json_serialized_inputs_spec_args", required=True)
    arguments, beam_args = parser.parse_known_args(argv)
    if arguments.gpus:
        from sana.training.devices import require_gpus

        require_gpus(arguments.gpus)
    from tfx.orchestration.kubeflow.v2.container import kubeflow_v2_run_executor

    invocation = json.loads(arguments.json_serialized_invocation_args)
    original_uris = {}
    if arguments.target == "kubeflow":
        invocation["outputs"]["artifacts"].pop("executor-logs", None)
        _restore_types(invocation, json.loads(arguments.json_serialized_inputs_spec_args))
        original_uris = _use_staged_paths(invocation)
    imported = invocation.get("inputs", {}).get("artifacts", {}).pop(MODELS_INPUT, None)
    arguments.json_serialized_invocation_args = json.dumps(invocation)
    with _models_from(imported["artifacts"][0]["uri"] if imported else arguments.models):
        kubeflow_v2_run_executor.main((arguments, beam_args))
    if original_uris:
        # The launcher adopts whatever URIs come back, and could not upload to a local one.
        path = Path(invocation["outputs"]["outputFile"])
        output = json.loads(path.read_text("utf-8"))
        for _, artifact in _artifacts(output):
            artifact["uri"] = original_uris[artifact["uri"]]
        path.write_text(json.dumps(output), "utf-8")


@contextlib.contextmanager
def _models_from(location: str | None) -> Iterator[None]:
    """Makes the names of pretrained models mean folders inside `location`, if there is one."""
    if not location:
        yield
        return
    from sana.components.artifacts import reading

    with reading(location) as folder:
        os.environ[MODELS_VARIABLE] = str(folder)
        yield


def _artifacts(holder: Json) -> Iterator[tuple[str, Json]]:
    for name, listed in holder.get("artifacts", {}).items():
        for artifact in listed.get("artifacts", []):
            yield name, artifact


def _restore_types(invocation: Json, inputs_spec: Json) -> None:
    for name, artifact in _artifacts(invocation.get("inputs", {})):
        if name != MODELS_INPUT:
            artifact["type"] = inputs_spec["artifacts"][name]["artifactType"]


def _use_staged_paths(invocation: Json) -> dict[str, str]:
    """Returns the URI that each path stands for."""
    root = os.environ.get("SANA_STAGING_ROOT", "")  # For replaying a spec outside a container.
    original_uris = {}
    for side in ("inputs", "outputs"):
        for _, artifact in _artifacts(invocation.get(side, {})):
            path = root + staged_path(artifact["uri"])
            original_uris[path], artifact["uri"] = artifact["uri"], path
            if side == "outputs":
                Path(path).mkdir(parents=True, exist_ok=True)
    return original_uris


def main() -> None:
    collect_garbage_less_often()
    events.logger.addHandler(logging.StreamHandler())
    events.logger.setLevel(logging.INFO)
    events.logger.propagate = False
    status = 0
    try:
        run_task(sys.argv[1:])
    except SanaError as error:
        print(f"error: {error}", file=sys.stderr)
        status = error.exit_code
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # TFX can crash at interpreter exit, which would fail a finished task.


if __name__ == "__main__":
    main()
