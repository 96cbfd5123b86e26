"""Everything that one training asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from sana.core import events
from sana.core.config import Config
from sana.core.earlier_run import inherited_settings, require_same_task
from sana.core.encoders import AUTO, PRETRAINED, RECURRENT
from sana.core.errors import SanaError
from sana.core.run_folder import RunFolder
from sana.core.settings import resolve_config
from sana.corpus.class_file import Classes, names_a_file, read_classes
from sana.corpus.class_settings import NewRenames, settle_classes
from sana.corpus.lexicons.sources import BUILT_IN
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.source_names import Source, source_name
from sana.corpus.renaming import Renames, parse_renames
from sana.pipeline.runners import choose_runner
from sana.runs.recipe import Recipe, given_options
from sana.training.checks import descriptions_unread


@dataclass(frozen=True, kw_only=True)
class Job:
    data: str
    test: str | None
    validation: str | None = None
    unlabelled: str | None = None
    lexicon: str | None  # None for the list of the run `earlier`.
    vectors: str | None
    earlier: str | None  # The run to train on from.
    run_dir: str | None
    config: Config
    read: ReadOptions
    renames: NewRenames = field(default_factory=NewRenames)
    force: bool = False
    runner: str = "tfx"
    options: dict[str, Any] = field(default_factory=dict)  # For the recipe.
    # Digests of the content behind the sources above, where it can be read in advance.
    digests: dict[str, str] = field(default_factory=dict)

    def pretrained_models(self) -> dict[str, str]:
        """Returns the checkpoints that the job loads, by the setting that names them."""
        names = {}
        if self.config.model.encoder in (AUTO, *PRETRAINED) and not self.earlier:
            names["model.pretrained"] = self.config.model.pretrained
        if self.lexicon == "ner":
            names["supervision.entity_model"] = self.config.supervision.entity_model
        return names

    def earlier_recipe(self) -> Recipe:
        """Reads the recipe of the run to train on from. Without one, it is empty."""
        return _latest_recipe(self.earlier) if self.earlier else Recipe()

    def to_json(self) -> bytes:
        return TypeAdapter(Job).dump_json(self)

    @staticmethod
    def from_json(content: bytes) -> "Job":
        return TypeAdapter(Job).validate_json(content)


def make_job(
    data: Source,
    out: str | Path | None,
    *,
    test: Source | None = None,
    validation: Source | None = None,
    unlabelled: Source | None = None,
    classes: Classes | None = None,
    rename: Renames | None = None,
    lexicon: str | Path | None = None,
    vectors: str | Path | None = None,
    preset: str = "default",
    seed: int | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, object] | None = None,
    read: ReadOptions | None = None,
    force: bool = False,
    start_from: str | Path | None = None,
    task: str | None = None,
    runner: str | None = None,
) -> Job:
    """Checks the arguments of `sana.train`, and resolves its settings."""
    # A cluster's run may be out of this machine's reach.
    inherited = start_from if start_from and RunFolder(start_from).is_ours() else None
    resolved = resolve_config(preset, config, settings, seed, task, start_from=inherited)
    own, earlier = resolved, dict[str, Any]()
    if inherited:
        own, earlier = (
            resolve_config(preset, config, settings, seed, task),
            inherited_settings(inherited),
        )
        require_same_task(earlier["task"] == "seq2seq", resolved)
    described, new_names = read_classes(classes), parse_renames(rename)
    resolved, renames = settle_classes(
        resolved, own, described, new_names, earlier.get("data.renamed", {})
    )
    options = given_options(
        lexicon=lexicon,
        test=test,
        validation=validation,
        vectors=vectors,
        config=config,
        start_from=start_from,
        classes=classes if names_a_file(classes) else described,
        rename=new_names,
        unlabelled=unlabelled,
        lexicon_column=read and read.lexicon_column,
        runner=runner,
        preset=preset,
        seed=seed,
        settings=settings,
    )
    if lexicon is None:
        lexicon = _inherited_lexicon(start_from, bool(inherited))
    if read and read.multi_label and not resolved.has_pairs:
        resolved = resolved.updated({"data.multi_label": True})
    if resolved.has_pairs:
        _refuse_classifier_options(resolved, str(lexicon), vectors, unlabelled is not None)
    if vectors and resolved.model.encoder == AUTO:
        resolved = resolved.updated({"model.encoder": "gru"})
    if vectors and (start_from or resolved.model.encoder not in RECURRENT):
        owner = "The --from run" if start_from else f"The encoder {resolved.model.encoder}"
        raise SanaError(f"{owner} brings its own word vectors; drop --vectors.")
    if resolved.model.encoder in RECURRENT and any(resolved.data.descriptions.values()):
        raise descriptions_unread(resolved.model.encoder)
    if resolved.export.cudnn and resolved.model.encoder not in ("gru", "lstm"):
        raise SanaError("export.cudnn needs a gru or lstm encoder; unset it.")
    return Job(
        data=source_name(data),
        test=None if test is None else source_name(test),
        validation=None if validation is None else source_name(validation),
        unlabelled=None if unlabelled is None else source_name(unlabelled),
        lexicon=None if lexicon is None else str(lexicon),
        vectors=str(vectors) if vectors else None,
        earlier=str(start_from) if start_from else None,
        run_dir=None if out is None else str(out),
        config=resolved,
        read=read or ReadOptions(),
        renames=renames,
        force=force,
        options=options,
        runner=choose_runner(runner, resolved),
    )


def _inherited_lexicon(start_from: str | Path | None, is_readable: bool) -> str | None:
    """Returns None where the steps take the list from the earlier run itself."""
    if not start_from:
        return "none"
    if not is_readable:
        return None
    source = _latest_recipe(start_from).source
    if source != "none":
        events.note(f"Lexicon: {source}, as in {start_from}; --lexicon none trains without it.")
    # These two need a model, which the job must fetch or train.
    return source if source in ("none", "ner", "distill") else None


def _latest_recipe(run: str | Path) -> Recipe:
    return Recipe.read(RunFolder(run).trainable_model().parent)


def _refuse_classifier_options(
    config: Config, lexicon: str, vectors: object, unlabelled: bool
) -> None:
    given = {
        "--vectors": vectors,
        "--unlabelled": unlabelled,
        "--classes": config.data.classes,
        "--rename": config.data.renamed,
        "data.descriptions": config.data.descriptions,
        f"--lexicon {lexicon}": lexicon in BUILT_IN and lexicon != "none",
        f'model.encoder = "{config.model.encoder}"': config.model.encoder not in RECURRENT,
        "data.folds": config.data.folds > 1,
        "ngrams.enabled": config.ngrams.enabled,
        "training.class_weights": config.training.class_weights != "none",
        'adaptation.rule = "paper"': config.adaptation.rule == "paper",
        "export.cudnn": config.export.cudnn,
        "export.abstain_below": config.export.abstain_below,
    }
    if option := next(filter(given.get, given), None):
        raise SanaError(f"{option} is for a classifier; drop it for --task seq2seq.")
