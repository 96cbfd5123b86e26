"""LexiconAnnotator: gives each word the paper's annotation A."""

import copy
import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import ClassVar

from tfx import types
from tfx.dsl.components.base import base_component, base_executor, executor_spec
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter
from tfx.types.experimental.simple_artifacts import File

from sana.components.artifacts import Artifacts, location, reading, write_report
from sana.components.beam_workers import BeamWorkers
from sana.components.examples import (
    file_records,
    file_rows,
    name_splits,
    read_records,
    read_split,
    serialize,
    split_files,
    write_shard,
    write_splits,
)
from sana.components.model_artifact import base_uri, reading_base, write_recipe
from sana.components.parameters import TRAINING_SECTIONS, pack, unpack
from sana.components.transform import word_settings
from sana.core.code_digest import code_digest
from sana.core.config import Config, DataSettings, ModelSettings, SupervisionSettings
from sana.core.errors import SanaError
from sana.core.files import file_digest
from sana.corpus.dataset import chunks
from sana.corpus.lexicons.annotation import Marker, Tally
from sana.corpus.lexicons.sources import BUILT_IN
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.row import Marks
from sana.models.encoders.transformer.checkpoint import folder_digest
from sana.steps.annotating import ChosenList, annotate_rows
from sana.steps.inheriting import with_inherited
from sana.training.devices import strategy_named
from sana.training.path import Annotated, task_for
from sana.training.workers import Workers
from sana.training.workspace import Workspace

_LIST_OPTIONS = ("encoding", "sheet", "lexicon_column")


class Spec(types.ComponentSpec):
    PARAMETERS: ClassVar = {
        "lexicon": ExecutionParameter(str, optional=True),
        "encoding": ExecutionParameter(str, optional=True),
        "lexicon_column": ExecutionParameter(str, optional=True),
        "sheet": ExecutionParameter(str, optional=True),
        "config": ExecutionParameter(str),
        "beam_args": ExecutionParameter(str),
        "run_dir": ExecutionParameter(str, optional=True),
        "code_digest": ExecutionParameter(str),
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
        config, lexicon = unpack(exec_properties["config"]), exec_properties.get("lexicon")
        strategy_named(config.runtime.strategy)
        uri, output, base = (
            inputs["examples"].uri,
            output_dict["annotated_examples"][0],
            inputs.get("base_model"),
        )
        workers = BeamWorkers(json.loads(exec_properties["beam_args"]), output.uri)
        data, validation = read_split(uri, "train"), read_split(uri, "eval") or None
        read = ReadOptions(**{name: exec_properties.get(name) for name in _LIST_OPTIONS})
        with ExitStack() as stack:
            folder = stack.enter_context(reading_base(base and base_uri(base)))
            config = with_inherited(config, folder, TRAINING_SECTIONS)
            # The annotations follow Transform's words, whatever settings it was given.
            words = config.words.model_copy(update=word_settings(uri))
            config = config.model_copy(update={"words": words})
            if folder and not lexicon:
                chosen = ChosenList.inherited(folder)
            elif lexicon in BUILT_IN:
                chosen = ChosenList.given(lexicon, read, data, config)
            else:
                file = stack.enter_context(reading(location(str(lexicon), inputs.get("file"))))
                chosen = ChosenList.given(str(file), read, data, config)
            if chosen.lexicon == "distill":
                workspace = Workspace(exec_properties.get("run_dir"), workers=workers)
                found = annotate_rows(chosen, data, validation, config, folder, workspace)
                _write_marked(found, uri, output)
                word_list, coverage = found.word_list, found.coverage
            else:
                marker, word_list = task_for(config).marker(chosen.lexicon, config)
                tally = _mark_splits(marker, uri, output, workers)
                coverage = marker.report(tally) if chosen.is_given or tally.marked_words else None
        write_recipe(output.uri, chosen.recipe_with(word_list))
        named = {"source": lexicon} if lexicon else {}  # Not its copy in a temporary folder.
        write_report(output_dict["coverage"][0].uri, chosen.coverage(coverage) | named)


def _write_marked(annotated: Annotated, uri: str, output: types.Artifact) -> None:
    splits = {"train": annotated.data, "eval": annotated.validation}
    records = {
        name: _marked(read_records(uri, name), (row.marks or {} for row in rows))
        for name, rows in splits.items()
        if rows
    }
    write_splits(output, records)


def _mark_splits(marker: Marker, uri: str, output: types.Artifact, workers: Workers) -> Tally:
    """Marks each file of the Examples at `uri` as a shard, and returns the tally of `train`."""
    files = {name: found for name in ("train", "eval") if (found := split_files(uri, name))}
    tallies = {
        name: workers.map("Annotate", partial(_mark_file, marker, folder), enumerate(files[name]))
        for name, folder in name_splits(output, files).items()
    }
    return Tally.total(tallies["train"])


def _mark_file(marker: Marker, split_uri: str, shard: tuple[int, str]) -> Tally:
    (number, file), marker = shard, copy.copy(marker)
    marks = (marks for chunk in chunks(file_rows(file)) for marks in marker.mark(chunk))
    write_shard(split_uri, number, _marked(file_records(file), marks))
    return marker.tally()


def _marked(records: Iterable[bytes], marks: Iterable[Marks]) -> Iterator[bytes]:
    return (record + serialize(found) for record, found in zip(records, marks, strict=True))


def _packed(config: Config, lexicon: str | None) -> str:
    """Packs only the settings that this lexicon depends on."""
    if lexicon in ("distill", None):
        return pack(config, *TRAINING_SECTIONS)
    if lexicon not in BUILT_IN:
        data = DataSettings(classes=config.data.classes, renamed=config.data.renamed)
        return pack(Config(task=config.task, data=data), "data")
    if lexicon != "ner":
        return pack(Config(task=config.task))
    model = ModelSettings(attended_words=config.attended_words)
    supervision = SupervisionSettings(entity_model=config.supervision.entity_model)
    return pack(Config(model=model, supervision=supervision), "model", "supervision")


def _content_digest(lexicon: str | None, config: Config) -> str | None:
    models = {"ner": config.supervision.entity_model, "distill": config.model.pretrained}
    if lexicon is None or lexicon in BUILT_IN:
        return folder_digest(models[lexicon]) if lexicon in models else None
    return file_digest(Path(lexicon)) if Path(lexicon).is_file() else None


class LexiconAnnotator(base_component.BaseComponent):
    """Adds an `annotation` feature, one weight for each word, to transformed examples.

    Args:
        examples: `transformed_examples` from `make_transform`.
        transform_graph: `transform_graph` from the same step.
        lexicon: a word list's path or URI, or vader, sentiwordnet, opinion, ner, distill,
            rationales or none. For the task seq2seq, a glossary or none. None means the list
            that `base_model` was trained with.
        file: an imported word list, which takes the place of the path in `lexicon`.
        read: gives the `encoding`, `sheet` and `lexicon_column` of a list's file.
        config: gives the task, `data.classes`, `runtime.beam_args`, and the settings of `ner`
            and `distill`.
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
        lexicon: str | None,
        file: types.BaseChannel | None = None,
        read: ReadOptions | None = None,
        config: Config | None = None,
        base_model: types.BaseChannel | None = None,
        run_dir: str | None = None,
    ):
        config, trains = config or Config(), lexicon in ("distill", None)
        is_file = lexicon not in (*BUILT_IN, None)
        if lexicon is None and base_model is None:
            raise SanaError("LexiconAnnotator has no list; give it `lexicon` or `base_model`.")
        super().__init__(
            Spec(
                examples=examples,
                transform_graph=transform_graph,
                file=file,
                base_model=base_model if trains else None,
                lexicon=lexicon,
                **{name: getattr(read, name) for name in _LIST_OPTIONS if read and is_file},
                config=_packed(config, lexicon),
                beam_args=json.dumps(config.runtime.beam_args),
                run_dir=run_dir if trains else None,
                code_digest=code_digest(__name__),
                content_digest=_content_digest(lexicon, config),
                annotated_examples=types.Channel(standard_artifacts.Examples),
                coverage=types.Channel(File),
            )
        )
