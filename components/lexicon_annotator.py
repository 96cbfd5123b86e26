"""LexiconAnnotator: gives each word the paper's annotation A."""

import json
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from tfx import types
from tfx.dsl.components.base import base_component, base_executor, executor_spec
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter
from tfx.types.experimental.simple_artifacts import File

from sana.components.artifacts import location, reading, write_report
from sana.components.distilling import distilled_annotations
from sana.components.examples import SPLITS, read_batches, split_files, with_features, write_splits
from sana.components.model_artifact import write_word_list
from sana.components.parameters import TRAINING_SECTIONS, pack, unpack
from sana.core import events
from sana.core.code_digest import code_digest
from sana.core.config import Config
from sana.core.files import file_digest
from sana.corpus.lexicons.annotation import Annotator
from sana.corpus.lexicons.glossary import Linker
from sana.corpus.lexicons.glossary_file import load_glossary
from sana.corpus.lexicons.sources import BUILT_IN, load_word_list
from sana.models.encoders.transformer.checkpoint import folder_digest
from sana.models.encoders.transformer.entity_tagger import EntityTagger

Artifacts = dict[str, list[types.Artifact]]


class Spec(types.ComponentSpec):
    PARAMETERS: ClassVar = {
        "lexicon": ExecutionParameter(str),
        "config": ExecutionParameter(str),
        "run_dir": ExecutionParameter(str, optional=True),
        "code_digest": ExecutionParameter(str),
        "entity_model": ExecutionParameter(str, optional=True),
        "entity_words": ExecutionParameter(int, optional=True),
        "content_digest": ExecutionParameter(str, optional=True),
    }
    INPUTS: ClassVar = {
        "examples": ChannelParameter(standard_artifacts.Examples),
        "transform_graph": ChannelParameter(standard_artifacts.TransformGraph),
        "file": ChannelParameter(File, optional=True),
        "base_model": ChannelParameter(standard_artifacts.Model, optional=True),
    }
    OUTPUTS: ClassVar = {
        "annotated_examples": ChannelParameter(standard_artifacts.Examples),
        "coverage": ChannelParameter(File),
    }


class Executor(base_executor.BaseExecutor):
    def Do(self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict) -> None:
        inputs = {name: artifacts[0] for name, artifacts in input_dict.items() if artifacts}
        files = {split: split_files(inputs["examples"], split) for split in SPLITS}
        lexicon, annotated = exec_properties["lexicon"], output_dict["annotated_examples"][0]
        source = lexicon if lexicon in BUILT_IN else location(lexicon, inputs.get("file"))
        if unpack(exec_properties["config"]).has_pairs:
            linker = Linker(lexicon, _load(load_glossary, source))
            write_report(output_dict["coverage"][0].uri, _link_pairs(linker, files, annotated))
            return
        distilled = (
            distilled_annotations(inputs, files, exec_properties) if lexicon == "distill" else {}
        )
        word_list = _load(load_word_list, source)
        annotator, tagger = Annotator(lexicon, word_list), None
        if lexicon == "ner":
            tagger = EntityTagger(exec_properties["entity_model"], exec_properties["entity_words"])
        coverage: dict[str, Any] = {}

        def records(split: str) -> Iterator[bytes]:
            features = "text", "words", "starts", "ends", "rationale"
            for batch in read_batches(files[split], *features):
                words = batch["words"]
                if distilled:
                    flat = np.concatenate([next(distilled[split]) for _ in range(words.nrows())])
                else:
                    spans = _spans(batch, tagger)
                    flat = annotator.annotate(words, batch["starts"], batch["ends"], spans)
                annotator.count(flat, words)
                yield from with_features(batch, annotation=words.with_values(flat))
            if split == "train":
                coverage.update(annotator.report())

        write_splits(annotated, {s: records(s) for s in SPLITS})
        write_word_list(annotated.uri, word_list)
        write_report(output_dict["coverage"][0].uri, coverage)


def _load(load: Callable[..., Any], source: str) -> Any:
    with nullcontext(source) if source in BUILT_IN else reading(source) as path:
        return load(str(path), events.note)


def _link_pairs(
    linker: Linker, files: dict[str, list[str]], annotated: types.Artifact
) -> dict[str, Any]:
    """Writes the annotated splits, and returns the coverage of the training split."""
    coverage: dict[str, Any] = {}

    def records(split: str) -> Iterator[bytes]:
        for batch in read_batches(files[split], "words", "target_words"):
            sources, targets = batch["words"], batch["target_words"]
            links = linker.link(sources, targets)
            yield from with_features(
                batch,
                links=sources.with_values(links.source),
                target_links=targets.with_values(links.target),
                annotation=targets.with_values(links.weights),
            )
        if split == "train":
            coverage.update(linker.report())

    write_splits(annotated, {split: records(split) for split in SPLITS})
    return coverage


def _spans(batch: dict[str, Any], tagger: EntityTagger | None) -> list:
    if tagger:
        return tagger.spans([text.decode(errors="replace") for text in batch["text"].numpy()])
    return [json.loads(cell or "[]") for cell in batch["rationale"].numpy()]


def _content_digest(lexicon: str, config: Config) -> str | None:
    models = {"ner": config.supervision.entity_model, "distill": config.model.pretrained}
    if lexicon in BUILT_IN:
        return folder_digest(models[lexicon]) if lexicon in models else None
    return file_digest(Path(lexicon)) if Path(lexicon).is_file() else None


class LexiconAnnotator(base_component.BaseComponent):
    """Adds an `annotation` feature, one weight for each word, to transformed examples.

    Args:
        examples: `transformed_examples` from `make_transform`.
        transform_graph: `transform_graph` from the same step.
        lexicon: a word list's path or URI, or vader, sentiwordnet, opinion, ner, distill,
            rationales or none. For the task seq2seq, a glossary or none.
        file: an imported word list, which takes the place of the path in `lexicon`.
        config: gives the task, and the settings of `ner` and `distill`.
        base_model, run_dir: used by `distill` to start and checkpoint its model.

    Outputs: `annotated_examples`, and `coverage`, which holds report.json.
    """

    SPEC_CLASS = Spec
    EXECUTOR_SPEC = executor_spec.ExecutorClassSpec(Executor)

    def __init__(
        self,
        *,
        examples: types.BaseChannel,
        transform_graph: types.BaseChannel,
        lexicon: str,
        file: types.BaseChannel | None = None,
        config: Config | None = None,
        base_model: types.BaseChannel | None = None,
        run_dir: str | None = None,
    ):
        config, trains, tags = config or Config(), lexicon == "distill", lexicon == "ner"
        super().__init__(
            Spec(
                examples=examples,
                transform_graph=transform_graph,
                file=file,
                base_model=base_model if trains else None,
                lexicon=lexicon,
                config=pack(config, *(TRAINING_SECTIONS if trains else ())),
                run_dir=run_dir if trains else None,
                code_digest=code_digest(__name__),
                entity_model=config.supervision.entity_model if tags else None,
                entity_words=config.attended_words if tags else None,
                content_digest=_content_digest(lexicon, config),
                annotated_examples=types.Channel(standard_artifacts.Examples),
                coverage=types.Channel(File),
            )
        )
