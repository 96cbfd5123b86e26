"""Plays open-source Kubeflow's launcher for a compiled spec."""

import json
import os
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path


def staged(pod, uri):
    return pod / uri.replace("://", "/")


def replay(spec, store, scratch):
    """Returns each task's output artifacts."""
    tasks = spec["root"]["dag"]["tasks"]
    produced = {}
    order = TopologicalSorter(
        {name: task.get("dependentTasks", []) for name, task in tasks.items()}
    )
    for name in order.static_order():
        component = spec["components"][tasks[name]["componentRef"]["name"]]
        executor = spec["deploymentSpec"]["executors"][component["executorLabel"]]
        if "importer" in executor:
            produced[name] = {"result": {"uri": executor["importer"]["artifactUri"]["constant"]}}
            continue
        inputs = {}
        for key, source in tasks[name]["inputs"].get("artifacts", {}).items():
            origin = source["taskOutputArtifact"]
            artifact = produced[origin["producerTask"]][origin["outputArtifactKey"]]
            inputs[key] = artifact | {"name": str(len(inputs) + 1), "type": {}}
        types = {
            key: entry["artifactType"]
            for key, entry in component["outputDefinitions"]["artifacts"].items()
        }
        outputs = {
            key: {"uri": f"{spec['defaultPipelineRoot']}/run/{name}/{key}", "type": kind}
            for key, kind in (types | {"executor-logs": {"schemaTitle": "system.Artifact"}}).items()
        }
        parameters = {
            key: entry["runtimeValue"]["constant"]
            for key, entry in tasks[name]["inputs"].get("parameters", {}).items()
        }
        produced[name] = launch(
            executor["container"], parameters, inputs, outputs, store, scratch / name
        )
    return produced


def launch(container, parameters, inputs, outputs, store, pod):
    """Runs one task in a folder of its own, which holds only what the launcher stages."""
    for artifact in inputs.values():
        store.download(artifact["uri"], staged(pod, artifact["uri"]))
    output_file = pod / "tmp/kfp_outputs/output_metadata.json"
    output_file.parent.mkdir(parents=True)

    def listed(artifacts):
        return {key: {"artifacts": [artifact]} for key, artifact in artifacts.items()}

    invocation = {
        "inputs": {"parameterValues": parameters, "artifacts": listed(inputs)},
        "outputs": {"artifacts": listed(outputs), "outputFile": str(output_file)},
    }
    command = [
        part.replace("{{$}}", json.dumps(invocation))
        for part in container["command"] + container["args"]
    ]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    no_hub = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(pod / "empty")}
    environment = os.environ | no_hub | {"SANA_STAGING_ROOT": str(pod), "PATH": path}
    done = subprocess.run(
        command, cwd=pod, env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr[-3000:]
    returned = {
        key: value["artifacts"][0]
        for key, value in json.loads(output_file.read_text())["artifacts"].items()
    }
    for artifact in returned.values():
        store.upload(staged(pod, artifact["uri"]), artifact["uri"])
    return returned
