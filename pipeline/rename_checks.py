"""Checks a job's renames against its data, its list and the versions before it."""

from collections.abc import Sequence

from sana.core import events
from sana.core.errors import quote, quote_all
from sana.core.run_folder import RunFolder
from sana.corpus.labels import label_key
from sana.corpus.lexicons.categories import class_names_in
from sana.corpus.lexicons.word_list import WordList
from sana.corpus.renaming import Renaming
from sana.corpus.survey import Survey
from sana.pipeline.job import Job
from sana.serving.model_info import read_info


def check_renames(job: Job, data: Survey, word_list: WordList, earlier: Sequence[str]) -> None:
    """Also says which old names were met. The list and the `earlier` classes still have those."""
    if not (renaming := Renaming(job.config.data.renamed)):
        return
    own = [*sorted(data.former_names), *class_names_in(word_list)]
    # A list of one class brings `other` with it.
    job.renames.require_known([*own, *earlier, *_published_names(job), "other"])
    job.renames.require_whole_shares(earlier or [*own, *job.renames.named])
    met = {label_key(name): name for name in [*own, *earlier] if renaming.moves(name)}
    for new, former in renaming.grouped({name: name for name in met.values()}).items():
        events.note(f"Reading {quote_all(former)} as {quote(new)}.")


def _published_names(job: Job) -> list[str]:
    """Files may have the new names already, and the version to be replaced the old ones."""
    run = RunFolder(str(job.run_dir))
    if not (run.is_ours() and run.versions()):
        return []
    info = read_info(run.model(run.latest()))
    return [*info.get("classes", []), *info.get("renamed", {})]
