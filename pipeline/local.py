"""Runs the graph on LocalDagRunner, with ML Metadata in SQLite."""

import datetime
import shutil
import time
from pathlib import Path
from typing import Any

import ml_metadata as mlmd
from tfx.dsl.compiler import compiler, constants
from tfx.orchestration import metadata, pipeline
from tfx.orchestration.local.local_dag_runner import LocalDagRunner
from tfx.orchestration.portable import runtime_parameter_utils
from tfx.proto.orchestration import pipeline_pb2

from sana.components.artifacts import read_report
from sana.components.beam_workers import beam_options
from sana.core import events
from sana.core.disk import mark_used, share_copies, trim_cache
from sana.core.files import atomic_file
from sana.core.memory import return_memory
from sana.core.run_folder import RunFolder
from sana.pipeline.graph import (
    PIPELINE_NAME,
    UNCACHED_STEPS,
    build_steps,
    training_steps,
)
from sana.pipeline.job import Job


def run_local(job: Job) -> dict[str, Any]:
    """Runs `job` in this process, and returns the fields of a TrainResult."""
    run = RunFolder(str(job.run_dir))
    _forget_other_places(run)
    started = time.time() - 1  # A file's time may lag the clock.
    try:
        return _run_steps(job, run)
    finally:  # A refused model leaves its artifacts too.
        share_copies(run.serving, run.records, run.pipeline)
        trim_cache(run.pipeline.glob("*/*/[0-9]*"), started, kept=[run.serving, run.records])


def _run_steps(job: Job, run: RunFolder) -> dict[str, Any]:
    connection = metadata.sqlite_metadata_connection_config(str(run.pipeline / "metadata.sqlite"))
    steps = build_steps(job)
    definition = pipeline.Pipeline(
        PIPELINE_NAME,
        str(run.pipeline),
        connection,
        steps,
        enable_cache=True,
        beam_pipeline_args=beam_options(job.config.runtime.beam_args),
    )
    compiled = compiler.Compiler().compile(definition)
    run_id = {constants.PIPELINE_RUN_ID_PARAMETER_NAME: datetime.datetime.now().isoformat()}
    runtime_parameter_utils.substitute_runtime_parameter(compiled, run_id)
    uncached = list(UNCACHED_STEPS)
    if job.config.runtime.strategy == "multi-worker":
        uncached += training_steps(job)  # A worker that skipped one would leave the others waiting.

    states, outputs = {}, {}
    for step in steps:
        events.step(step.id, "running")
        LocalDagRunner().run_with_ir(_only(compiled, step.id, cache=step.id not in uncached))
        states[step.id], outputs[step.id] = _last_execution(mlmd.MetadataStore(connection), step.id)
        for uri in outputs[step.id].values():
            mark_used(Path(uri))
        if step.id in training_steps(job) and states[step.id] == "done":
            return_memory()
        events.step(step.id, states[step.id])
    shutil.rmtree(run.checkpoints, ignore_errors=True)

    adaptation = read_report(outputs["CounterfactualAdapter"]["rounds"])
    del adaptation["config"]
    return {
        **read_report(outputs["Publisher"]["pushed_model"]),
        **adaptation,
        "test": read_report(outputs["Scorer"]["metrics"]) if job.test else None,
        "lexicon": read_report(outputs["LexiconAnnotator"]["coverage"]),
        "steps": states,
    }


def _forget_other_places(run: RunFolder) -> None:
    """The metadata holds absolute paths, so a moved or copied run must not use its cache."""
    marker, place = run.pipeline / "location", bytes(run.pipeline.resolve())
    if not marker.exists() or marker.read_bytes() != place:
        shutil.rmtree(run.pipeline, ignore_errors=True)
        run.pipeline.mkdir(parents=True)
        with atomic_file(marker) as stream:
            stream.write(place)


def _only(compiled: pipeline_pb2.Pipeline, step: str, cache: bool) -> pipeline_pb2.Pipeline:
    """One step at a time lets us show progress. Steps find their inputs through the metadata."""
    single = pipeline_pb2.Pipeline()
    single.CopyFrom(compiled)
    del single.nodes[:]
    single.nodes.extend(node for node in compiled.nodes if node.pipeline_node.node_info.id == step)
    single.nodes[0].pipeline_node.execution_options.caching_options.enable_cache = cache
    return single


def _last_execution(store: mlmd.MetadataStore, step: str) -> tuple[str, dict[str, str]]:
    """Returns "done" or "cached", and the URI of each output."""
    context = store.get_context_by_type_and_name("node", f"{PIPELINE_NAME}.{step}")
    execution = max(store.get_executions_by_context(context.id), key=lambda found: found.id)
    uris = {
        event.path.steps[0].key: store.get_artifacts_by_id([event.artifact_id])[0].uri
        for event in store.get_events_by_execution_ids([execution.id])
        if event.type == event.OUTPUT
    }
    return "cached" if execution.last_known_state == execution.CACHED else "done", uris
