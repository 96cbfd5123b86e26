"""Compiles the graph to a pipeline spec for open-source Kubeflow Pipelines 2 or for Vertex."""

import copy
import re
from pathlib import Path
from typing import Any

import yaml
from kfp.pipeline_spec import pipeline_spec_pb2
from tfx.dsl.components.common.importer import Importer
from tfx.orchestration import pipeline
from tfx.orchestration.kubeflow.v2 import kubeflow_v2_dag_runner as runner
from tfx.types.experimental.simple_artifacts import File

from sana.components.beam_workers import beam_options
from sana.core.files import atomic_file
from sana.pipeline.cluster import Cluster
from sana.pipeline.graph import PIPELINE_NAME, build_steps, training_steps
from sana.pipeline.job import Job
from sana.pipeline.task_entry import MODELS_INPUT

_Resources = pipeline_spec_pb2.PipelineDeploymentConfig.PipelineContainerSpec.ResourceSpec
_IMPORT_MODELS = "import-models"


def write_spec(job: Job, cluster: Cluster, output: Path) -> None:
    steps = build_steps(job, needs_import=cluster.is_stored)
    training = [step for step in steps if step.id in training_steps(job)]
    models = cluster.models if job.pretrained_models() else None
    imports_models = bool(models and cluster.is_stored(models))
    if imports_models:
        steps.insert(0, Importer(models, File).with_id(_IMPORT_MODELS))
    for step in steps:
        if not isinstance(step, Importer):
            step.with_platform_config(_Resources(**cluster.resources(trains=step in training)))
        # Ids become Argo template names, which must be valid Kubernetes names.
        step.with_id(re.sub(r"(?<=.)(?=[A-Z])", "-", step.id).lower())
    definition = pipeline.Pipeline(
        PIPELINE_NAME,
        cluster.pipeline_root,
        components=steps,
        # Neither platform looks at a file's content, so changed data would hit the cache.
        enable_cache=False,
        beam_pipeline_args=beam_options(job.config.runtime.beam_args),
    )
    config = runner.KubeflowV2DagRunnerConfig(
        default_image=cluster.image,
        default_commands=["python", "-m", "sana.pipeline.task_entry", cluster.target],
        use_pipeline_spec_2_1=True,
    )
    spec = runner.KubeflowV2DagRunner(config).run(definition, write_out=False)["pipelineSpec"]
    # Kubeflow's web form reads this, but neither its SDK nor its server does.
    spec["defaultPipelineRoot"] = cluster.pipeline_root
    for step in training:
        command = _container(spec, step.id)["command"]
        command += ["--gpus", str(cluster.gpus)]
        if imports_models:
            _pass_models(spec, step.id)
        elif models:
            command += ["--models", models]
    documents = [spec, _mounts(spec, cluster.volume)] if cluster.volume else [spec]
    with atomic_file(output) as stream:
        yaml.safe_dump_all(documents, stream, encoding="utf-8")


def _container(spec: dict[str, Any], name: str) -> dict[str, Any]:
    label = spec["components"][name]["executorLabel"]
    return spec["deploymentSpec"]["executors"][label]["container"]


def _pass_models(spec: dict[str, Any], name: str) -> None:
    """Makes the imported models one more input of a task, which `task_entry` takes."""
    ((key, kind),) = spec["components"][_IMPORT_MODELS]["outputDefinitions"]["artifacts"].items()
    spec["components"][name]["inputDefinitions"]["artifacts"][MODELS_INPUT] = copy.deepcopy(kind)
    task = spec["root"]["dag"]["tasks"][name]
    origin = {"producerTask": _IMPORT_MODELS, "outputArtifactKey": key}
    task["inputs"]["artifacts"][MODELS_INPUT] = {"taskOutputArtifact": origin}
    task["dependentTasks"].append(_IMPORT_MODELS)


def _mounts(spec: dict[str, Any], volume: str) -> dict[str, Any]:
    claim, _, path = volume.partition(":")
    executors = {
        label: {"pvcMount": [{"constant": claim, "mountPath": path}]}
        for label, executor in spec["deploymentSpec"]["executors"].items()
        if "container" in executor
    }
    return {"platforms": {"kubernetes": {"deploymentSpec": {"executors": executors}}}}
