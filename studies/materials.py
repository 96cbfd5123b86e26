"""Loads everything that a study's trainings start from."""

from dataclasses import dataclass
from pathlib import Path

from sana.core import events
from sana.core.code_digest import code_digest
from sana.core.config import Config, DataSettings
from sana.core.errors import SanaError, count
from sana.core.files import digest, file_digest
from sana.core.run_folder import TRAINABLE_FILE, RunFolder
from sana.corpus import checks
from sana.corpus.dataset import read_once
from sana.corpus.labels import UNLABELLED
from sana.corpus.lexicons.list_file import ListSource
from sana.corpus.lexicons.sources import load_word_list
from sana.corpus.reading.options import for_test_rows
from sana.corpus.reading.reader import Reader
from sana.corpus.reading.row import Row
from sana.corpus.splits import MIN_RELIABLE_ROWS, text_key
from sana.corpus.survey import Survey
from sana.corpus.synonyms import Synonyms, wordnet_synonyms
from sana.corpus.vectors import load_vectors
from sana.corpus.vocabulary import count_vocabulary
from sana.models.encoders.transformer.checkpoint import folder_digest
from sana.models.model_file import read_model
from sana.runs.version_data import VersionData
from sana.studies.request import Request
from sana.studies.trials import NamedLexicon, hold_out, sample
from sana.training.task import Start

_TEST_SHARE, _MAX_TEST_ROWS = 0.2, 10_000


@dataclass(frozen=True)
class Materials:
    rows: list[Row]  # In a fixed random order.
    tests: dict[str, list[Row]]  # "test", and perhaps "other_domain".
    lexicon: NamedLexicon | None
    start: Start
    synonyms: Synonyms | None
    name: str  # Changes with whatever decides a training, but for its list and seed.


def load_materials(request: Request) -> Materials:
    config, data = request.config, request.survey
    if request.robustness and data.multi_label:
        raise SanaError(
            f"--robustness needs one label a text, and {data.source} has several; drop it."
        )
    if data.votes.answered or any(row.weight != 1 for row in request.rows):
        raise SanaError(
            "A study's baselines take no weak labels or weights, so it could not compare fairly; "
            "drop --weak-label-column and --weight-column, and remove the columns of guesses."
        )
    if len(data.labels) < 2:
        raise SanaError(f"A study measures against labels, and {data.source} lacks two classes.")
    if data.unlabelled:
        events.warn(f"The study leaves out {count(data.unlabelled, 'unlabelled text')}.")
    synonyms = wordnet_synonyms() if request.robustness else None
    rows = sorted(
        (row for row in request.rows if row.label != UNLABELLED), key=lambda row: text_key(row.text)
    )
    run = RunFolder(request.earlier) if request.earlier else None
    earlier = run.record_folder(run.latest()) if run else None
    seen = VersionData.read(earlier).trained_keys if earlier else set()
    if request.test:
        test = sample(_unseen(list(request.test), rows, seen), _MAX_TEST_ROWS)
    else:
        rows, test = _split(rows, config, seen, data.source)
    tests = {"test": test}
    if request.other_domain:
        tests["other_domain"] = _unseen(
            _other_rows(request.other_domain, request, data), rows, seen
        )
    if len(test) < MIN_RELIABLE_ROWS:
        events.warn(f"With {count(len(test), 'test row')}, only a large difference can be seen.")
    vectors, files = {}, [earlier / TRAINABLE_FILE] if earlier else []
    if request.vectors:
        files.append(Path(request.vectors))
        vectors = load_vectors(files[-1], count_vocabulary(rows, config), config.model.extra_words)
    name = digest(
        code_digest("sana.studies.arms"),
        config.model_dump(exclude={"seed": True, "export": True, "runtime": {"beam_args"}}),
        [data.digest, bool(request.test), folder_digest(config.model.pretrained)],
        [file_digest(path) for path in files],
    )
    start = Start(vectors, read_model(files[0]) if run else None, seen)
    return Materials(rows, tests, _lexicon(request), start, synonyms, name[:8])


def _unseen(test: list[Row], train: list[Row], seen: set[int]) -> list[Row]:
    """Leaves out the texts whose labels the arms or the `--from` model learn."""
    learned = seen | {text_key(row.text) for row in train}
    unseen = [row for row in test if text_key(row.text) not in learned]
    if not unseen:
        raise SanaError("Every test text is also a training text; give other texts to test on.")
    if left_out := len(test) - len(unseen):
        events.warn(f"The scores leave out {count(left_out, 'test row')} that a model learned.")
    return unseen


def _other_rows(source: str, request: Request, data: Survey) -> list[Row]:
    reader = Reader(source, for_test_rows(request.read, data.multi_label), split="test")
    with read_once(reader) as (rows, found):
        for warning in checks.held_back_warnings(data, list(data.labels), found):
            events.warn(warning)
        return sample(list(rows), _MAX_TEST_ROWS)


def _split(
    rows: list[Row], config: Config, seen: set[int], source: str
) -> tuple[list[Row], list[Row]]:
    """Sets test rows aside, by another seed than the validation split's."""
    seed = (config.data.split_seed + 1) % 2**31
    settings = DataSettings(validation_share=_TEST_SHARE, split_seed=seed)
    train, test = hold_out(rows, settings)
    test = [row for row in test if text_key(row.text) not in seen]
    if len(test) < 2 or not hold_out(train, config.data)[1]:
        raise SanaError(f"{source} has too few new texts to set some aside; add rows, or --test.")
    events.note(f"Without --test, {count(len(test), 'row')} are set aside for testing.")
    return train, sample(test, _MAX_TEST_ROWS)


def _lexicon(request: Request) -> NamedLexicon | None:
    if (source := request.lexicon) == "none":
        return None
    if source in ("rationales", "ner", "distill"):
        return NamedLexicon(source, "distill" if source == "distill" else "rationales")
    file = ListSource(source, request.read, request.survey.labels)
    word_list = request.inherited_list or load_word_list(file, events.note)
    # A stored study's trials go by this name, so unused fields must leave it as it is.
    fields = {k: v for k, v in vars(word_list).items() if v or k not in ("binding", "descriptions")}
    return NamedLexicon(f"list-{digest(fields)[:8]}", word_list)
