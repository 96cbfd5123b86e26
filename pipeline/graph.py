"""The TFX graph, the same on this machine and on a cluster."""

import json
from collections.abc import Callable
from dataclasses import asdict

import tensorflow_data_validation as tfdv
from tfx import types
from tfx.components import ExampleValidator, SchemaGen, StatisticsGen
from tfx.dsl.components.base.base_node import BaseNode
from tfx.dsl.components.common.importer import Importer
from tfx.types.experimental.simple_artifacts import File

from sana.components import CounterfactualAdapter, LexiconAnnotator, make_trainer, make_transform
from sana.components.artifacts import uri_and_split
from sana.components.data_validator import DataValidator
from sana.components.evaluator import make_evaluator
from sana.components.ingest import Ingest
from sana.components.judge import Judge
from sana.components.parameters import pack
from sana.components.publisher import Publisher
from sana.components.reporter import Reporter
from sana.components.run_loader import RunLoader
from sana.components.scorer import Scorer
from sana.components.vector_loader import VectorLoader
from sana.core.code_digest import code_digest
from sana.core.config import Config, ModelSettings
from sana.core.run_folder import RunFolder, records_uri
from sana.pipeline.job import Job

PIPELINE_NAME = "sana"
# These depend on what is published, which no cache key covers.
UNCACHED_STEPS = ("DataValidator", "Publisher")


def training_steps(job: Job) -> list[str]:
    runs_model = job.lexicon in ("distill", "ner")
    return ["LexiconAnnotator"] * runs_model + ["Trainer", "CounterfactualAdapter"]


def build_steps(job: Job, needs_import: Callable[[str], bool] = lambda _: False) -> list[BaseNode]:
    """Returns the steps in running order. `needs_import` picks the files to pass as artifacts."""
    config, steps, pairs = job.config, [], int(job.config.has_pairs)
    run_dir = {"run_dir": job.run_dir} if job.run_dir else {}
    read_options, renamed = json.dumps(asdict(job.read)), json.dumps(config.data.renamed)

    def add(step: BaseNode) -> dict[str, types.BaseChannel]:
        steps.append(step)
        return step.outputs

    def file(name: str, source: str | None, key: str = "file") -> dict[str, types.BaseChannel]:
        if not (source and needs_import(source)):
            return {}
        return {
            key: add(Importer(uri_and_split(source)[0], File).with_id(f"Import{name}"))["result"]
        }

    def content(name: str) -> dict[str, str]:
        return {"content_digest": job.digests[name]} if name in job.digests else {}

    def ingest(name: str, source: str, role: str, **more: object) -> types.BaseChannel:
        if role in job.digests:
            more = {"saved": str(RunFolder(str(job.run_dir)).sources / job.digests[role])}
        step = Ingest(
            source="" if role in job.digests else source,
            role=role,
            read_options=read_options,
            pairs=pairs,
            renamed=renamed,
            beam_args=json.dumps(config.runtime.beam_args),
            code_digest=code_digest(Ingest.__module__),
            **file(name, source),
            **more,
        )
        return add(step.with_id("Ingest" if role == "train" else "IngestTest"))["examples"]

    others: dict[str, object] = {}
    for name, source in {"validation": job.validation, "unlabelled": job.unlabelled}.items():
        others |= {name: source, **file(name.title(), source, f"{name}_file")} if source else {}
    examples = ingest("Data", job.data, "train", **others)
    test_examples = ingest("Test", job.test, "test") if job.test else None
    # Sketches keep memory flat; exact counts would hold every distinct text.
    options = tfdv.StatsOptions(use_sketch_based_topk_uniques=True, num_top_values=5)
    statistics = add(StatisticsGen(examples, stats_options=options))["statistics"]
    schema = add(SchemaGen(statistics))["schema"]
    anomalies = add(ExampleValidator(statistics, schema))["anomalies"]
    validator = DataValidator(
        examples=examples,
        statistics=statistics,
        anomalies=anomalies,
        pairs=pairs,
        renamed=renamed,
        **run_dir,
    )
    add(validator)
    transform = make_transform(examples=examples, schema=schema, config=config)
    transform.add_upstream_node(validator)
    graph = add(transform)["transform_graph"]

    base = None
    if job.vectors:
        words = config.words.model_copy(update={"max_words": config.read_words})
        needed = Config(words=words, model=ModelSettings(extra_words=config.model.extra_words))
        loader = VectorLoader(
            examples=transform.outputs["transformed_examples"],
            config=pack(needed, "words", "model"),
            source=job.vectors,
            code_digest=code_digest(VectorLoader.__module__),
            **file("Vectors", job.vectors),
            **content("vectors"),
        )
        base = add(loader)["vectors"]
    elif job.earlier:
        records = file("Earlier", records_uri(job.earlier))
        run = {"source": job.earlier, **records, **content("earlier")}
        if "earlier" not in job.digests:  # No preflight has opened the run.
            run |= {"config": pack(config, *Config.model_fields), "read_options": read_options}
        base = add(RunLoader(**run))["model"]
    shared = {"transform_graph": graph, "config": config, "base_model": base, **run_dir}
    annotator = LexiconAnnotator(
        examples=transform.outputs["transformed_examples"],
        lexicon=job.lexicon,
        read=job.read,
        **file("Lexicon", job.lexicon),
        **shared,
    )
    annotated = add(annotator)["annotated_examples"]
    trained = add(make_trainer(examples=annotated, **shared))["model"]
    adapted = add(
        CounterfactualAdapter(examples=annotated, model=trained, config=config, **run_dir)
    )
    model = adapted["adapted_model"]

    judge = Judge(examples=annotated, model=model, code_digest=code_digest(Judge.__module__))
    answers = add(judge)["answers"]
    evaluated = add(make_evaluator(answers, config.has_pairs))
    scored = {}
    if test_examples:
        scorer = Scorer(
            examples=test_examples, model=model, code_digest=code_digest(Scorer.__module__)
        )
        scored["test_metrics"] = add(scorer)["metrics"]
    reporter = Reporter(
        examples=annotated,
        answers=answers,
        model=model,
        rounds=adapted["rounds"],
        code_digest=code_digest(Reporter.__module__),
        **scored,
    )
    report = add(reporter)["report"]
    add(
        Publisher(
            model=model,
            answers=answers,
            evaluation=evaluated["evaluation"],
            rounds=adapted["rounds"],
            examples=annotated,
            schema=schema,
            statistics=statistics,
            report=report,
            read_options=read_options,
            options=json.dumps(job.options),
            force=int(job.force),
            **run_dir,
        )
    )
    return steps
