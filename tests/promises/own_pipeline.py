"""SANA's components inside an ordinary TFX pipeline.

Usage: python examples/own_pipeline.py CSV_FOLDER WORD_LIST OUTPUT_FOLDER
The CSV files need `text` and `label` columns.
"""

import sys
from pathlib import Path

from tfx import components
from tfx.orchestration import metadata, pipeline
from tfx.orchestration.local.local_dag_runner import LocalDagRunner
from tfx.proto.pusher_pb2 import PushDestination

from sana.components import (
    CounterfactualAdapter,
    LexiconAnnotator,
    make_trainer,
    make_transform,
    resolve_config,
)


def run(csv_folder: Path, word_list: Path, output: Path) -> None:
    config = resolve_config(overrides={"training.epochs": 4, "adaptation.rounds": 1})

    example_gen = components.CsvExampleGen(input_base=str(csv_folder))
    examples = example_gen.outputs["examples"]
    statistics = components.StatisticsGen(examples)
    schema = components.SchemaGen(statistics.outputs["statistics"])

    transform = make_transform(examples=examples, schema=schema.outputs["schema"], config=config)
    graph = transform.outputs["transform_graph"]
    annotator = LexiconAnnotator(
        examples=transform.outputs["transformed_examples"],
        transform_graph=graph,
        lexicon=str(word_list),
    )
    annotated = annotator.outputs["annotated_examples"]
    trainer = make_trainer(examples=annotated, transform_graph=graph, config=config)
    adapter = CounterfactualAdapter(
        examples=annotated, model=trainer.outputs["model"], config=config
    )

    pusher = components.Pusher(
        model=adapter.outputs["adapted_model"],
        push_destination=PushDestination(filesystem={"base_directory": str(output / "serving")}),
    )
    steps = [example_gen, statistics, schema, transform, annotator, trainer, adapter, pusher]
    store = metadata.sqlite_metadata_connection_config(str(output / "metadata.sqlite"))
    # Left to itself, a recent Beam downloads a runner.
    beam = ["--runner=apache_beam.runners.portability.fn_api_runner.FnApiRunner"]
    LocalDagRunner().run(
        pipeline.Pipeline("mine", str(output / "artifacts"), store, steps, beam_pipeline_args=beam)
    )


if __name__ == "__main__":
    run(*(Path(argument).resolve() for argument in sys.argv[1:]))
