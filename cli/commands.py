"""What each command does: call one function, and print."""

import json
import os
import shutil
from argparse import Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from sana import api
from sana.cli import prediction_io, summaries
from sana.cli.quiet import quiet_tensorflow
from sana.core import events
from sana.core.earlier_run import KINDS
from sana.core.errors import SanaError
from sana.core.run_folder import RunFolder, model_folder
from sana.corpus.reading.options import ReadOptions
from sana.serving.model_info import has_pairs, read_info
from sana.serving.runtime.translation import Translation


def check(arguments: Namespace) -> None:
    with quiet_tensorflow():
        report = api.check(
            arguments.data,
            test=arguments.test,
            lexicon=arguments.lexicon,
            against=arguments.against,
            read=_read_options(arguments),
            task=arguments.task,
        )
    for warning in report["warnings"]:
        events.warn(warning)
    print(json.dumps(report) if arguments.json else summaries.check_summary(report))
    if report["errors"]:
        raise SanaError(report["errors"][0])


def train(arguments: Namespace) -> None:
    result = api.train(arguments.data, arguments.out, **_training_options(arguments))
    print(summaries.train_summary(result, arguments.out))


def study(arguments: Namespace) -> None:
    names = ("learning_curve", "other_domain", "faithfulness", "robustness", "estimate_only")
    options = _training_options(arguments) | {name: getattr(arguments, name) for name in names}
    del options["force"]
    with quiet_tensorflow():
        found = api.study(arguments.data, arguments.out, seeds=arguments.seeds, **options)
    print(json.dumps(found) if arguments.json else summaries.study_summary(found, arguments.out))


def predict(arguments: Namespace) -> None:
    run, texts = arguments.run, arguments.texts
    if arguments.server and run is not None and not Path(run[:200], "serving").is_dir():
        texts = [run, *texts]
    elif run is None and not arguments.server:
        raise SanaError("Name the model: give a RUN folder, or --server URL.")
    output = prediction_io.checked_output(arguments.output, arguments.input)
    options = {name: True for name in ("all_classes", "greedy") if getattr(arguments, name)}
    with quiet_tensorflow():
        client = api.connect(arguments.server) if arguments.server else None
    pairs = _has_pairs(client, run)
    if ("all_classes" if pairs else "greedy") in options:
        flag = "--all-classes" if pairs else "--greedy"
        raise SanaError(f"{flag} is for {KINDS[not pairs]}, and this is {KINDS[pairs]}; drop it.")
    with prediction_io.input_rows(texts, arguments.input, _read_options(arguments), pairs) as rows:
        with quiet_tensorflow():
            model = client or api.load(run)
        answers = prediction_io.predicted(model, rows, options)
        prediction_io.write(answers, output, arguments.json, pairs)


def evaluate(arguments: Namespace) -> None:
    with quiet_tensorflow():
        metrics = api.evaluate(arguments.run, arguments.data, read=_read_options(arguments))
    print(json.dumps(metrics) if arguments.json else summaries.evaluation_summary(metrics))


def rollback(arguments: Namespace) -> None:
    print(f"Published version {api.rollback(arguments.run, to=arguments.to)}.")


def serve(arguments: Namespace) -> None:
    from sana.serving.model_server import PROGRAM, model_server_arguments

    run = RunFolder(arguments.run)
    run.latest()
    ports = arguments.rest_port, arguments.grpc_port
    if not arguments.embedded and (program := shutil.which(PROGRAM)):
        if arguments.host not in (None, "0.0.0.0"):
            raise SanaError(
                f"{PROGRAM} listens on every interface; drop --host, or add --embedded."
            )
        events.warn(f"Starting {program}, which listens on every interface.")
        os.execv(program, [program, *model_server_arguments(run, *ports)])
    with quiet_tensorflow():
        from sana.serving.server.embedded import serve_embedded
        from sana.serving.server.model_store import ModelStore

        store = ModelStore(run)
    serve_embedded(store, arguments.host or "127.0.0.1", *ports)


def compile_spec(arguments: Namespace) -> None:
    from sana.pipeline.cluster import Cluster
    from sana.pipeline.job import make_job

    cluster = Cluster(**{field.name: getattr(arguments, field.name) for field in fields(Cluster)})
    job = cluster.place(make_job(arguments.data, arguments.out, **_training_options(arguments)))
    output = Path(arguments.output)
    if output.suffix not in (".yaml", ".yml") or not output.parent.is_dir():
        raise SanaError(f"--output is {output}; name a .yaml file in a folder that exists.")
    with quiet_tensorflow():
        from sana.pipeline.kubeflow import write_spec

        write_spec(job, cluster, output)
    print(f"Wrote {output} for {cluster.target}.")


def _has_pairs(client: Any, run: str) -> bool:
    if client:
        return isinstance(client.predict([""])[0], Translation)
    return has_pairs(read_info(model_folder(Path(run))))


def _read_options(arguments: Namespace) -> ReadOptions:
    return ReadOptions(
        **{field.name: getattr(arguments, field.name) for field in fields(ReadOptions)}
    )


def _training_options(arguments: Namespace) -> dict[str, Any]:
    from sana.core.settings import parse_assignments

    names = ("test", "lexicon", "vectors", "preset", "seed", "config", "force", "start_from")
    task = {"task": arguments.task} if arguments.task else {}
    return {
        name: getattr(arguments, name) for name in [*names, "validation"] if name in arguments
    } | {
        "settings": parse_assignments(arguments.set) | task,
        "read": _read_options(arguments),
    }
