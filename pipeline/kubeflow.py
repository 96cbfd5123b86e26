"""Compiles the graph to a pipeline spec for open-source Kubeflow Pipelines 2 or for Vertex."""

import re
from pathlib import Path
from typing import Any

import yaml
from kfp.pipeline_spec import pipeline_spec_pb2
from tfx.orchestration import pipeline
from tfx.orchestration.kubeflow.v2 import kubeflow_v2_dag_runner as runner

from sana.core.files import atomic_file
from sana.pipeline.cluster import Cluster
from sana.pipeline.graph import PIPELINE_NAME, beam_options, build_steps, training_steps
from sana.pipeline.job import Job

_Resources = pipeline_spec_pb2.PipelineDeploymentConfig.PipelineContainerSpec.ResourceSpec


def write_spec(job: Job, cluster: Cluster, output: Path) -> None:
    steps = build_steps(job, needs_import=cluster.is_stored)
    for step in steps:
        if cluster.gpus and step.id in training_steps(job):
            accelerator = {"type": cluster.accelerator, "count": cluster.gpus}
            step.with_platform_config(_Resources(accelerator=accelerator))
        # Ids become Argo template names, which must be valid Kubernetes names.
        step.with_id(re.sub(r"(?<=.)(?=[A-Z])", "-", step.id).lower())
    definition = pipeline.Pipeline(
        PIPELINE_NAME,
        cluster.pipeline_root,
        components=steps,
        # Neither platform looks at a file's content, so changed data would hit the cache.
        enable_cache=False,
        beam_pipeline_args=beam_options(job),
    )
    config = runner.KubeflowV2DagRunnerConfig(
        default_image=cluster.image,
        default_commands=["python", "-m", "sana.pipeline.task_entry", cluster.target],
        use_pipeline_spec_2_1=True,
    )
    spec = runner.KubeflowV2DagRunner(config).run(definition, write_out=False)["pipelineSpec"]
    spec["defaultPipelineRoot"] = cluster.pipeline_root
    documents = [spec, _mounts(spec, cluster.volume)] if cluster.volume else [spec]
    with atomic_file(output) as stream:
        yaml.safe_dump_all(documents, stream, encoding="utf-8")


def _mounts(spec: dict[str, Any], volume: str) -> dict[str, Any]:
    claim, _, path = volume.partition(":")
    executors = {
        label: {"pvcMount": [{"constant": claim, "mountPath": path}]}
        for label, executor in spec["deploymentSpec"]["executors"].items()
        if "container" in executor
    }
    return {"platforms": {"kubernetes": {"deploymentSpec": {"executors": executors}}}}
