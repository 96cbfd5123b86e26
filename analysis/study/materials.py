"""Loads everything that a study's trainings start from."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sana.analysis.experiment import hold_out, sample, vocabulary
from sana.analysis.study.request import Request
from sana.analysis.trials import Lexicon
from sana.analysis.version_data import VersionData
from sana.core import events
from sana.core.code_digest import code_digest
from sana.core.config import Config, DataSettings
from sana.core.errors import SanaError, count
from sana.core.files import digest, file_digest
from sana.core.run_folder import RunFolder
from sana.corpus import checks
from sana.corpus.labels import names_in
from sana.corpus.lexicons.sources import load_word_list
from sana.corpus.reading.options import for_test_rows
from sana.corpus.reading.reader import Reader, Row
from sana.corpus.splits import MIN_RELIABLE_ROWS, text_key
from sana.corpus.survey import Survey, survey
from sana.corpus.synonyms import Synonyms, wordnet_synonyms
from sana.corpus.vectors import load_vectors
from sana.models.encoders.transformer.checkpoint import folder_digest
from sana.models.model_file import read_model
from sana.models.text_model import TextModel

_TEST_SHARE, _MAX_TEST_ROWS = 0.2, 10_000


@dataclass(frozen=True)
class Materials:
    rows: list[Row]  # In a fixed random order.
    tests: dict[str, list[Row]]  # "test", and perhaps "other_domain".
    lexicon: Lexicon | None
    vectors: Mapping[str, np.ndarray] | None
    earlier: TextModel | None
    synonyms: Synonyms | None
    name: str  # Changes with whatever decides a training, but for its list and seed.


def load_materials(request: Request) -> Materials:
    config, reader = request.config, Reader(request.data, request.read)
    data = survey(reader)
    if request.robustness and data.multi_label:
        raise SanaError(
            f"--robustness needs one label a text, and {data.source} has several; drop it."
        )
    synonyms = wordnet_synonyms() if request.robustness else None
    rows = sorted(_with_class_names(reader, data), key=lambda row: text_key(row.text))
    run = RunFolder(request.earlier) if request.earlier else None
    if request.test:
        test = _test_rows(request.test, request, data)
    else:
        rows, test = _split(rows, config, run, data.source)
    tests = {"test": test}
    if request.other_domain:
        tests["other_domain"] = _test_rows(request.other_domain, request, data, check=True)
    if len(test) < MIN_RELIABLE_ROWS:
        events.warn(f"With {count(len(test), 'test row')}, only a large difference can be seen.")
    vectors, files = None, [run.trainable_model()] if run else []
    if request.vectors:
        files.append(Path(request.vectors))
        vectors = load_vectors(files[-1], vocabulary(rows, config), config.model.extra_words)
    name = digest(
        code_digest("sana.analysis.study.arms"),
        config.model_dump(exclude={"seed": True, "export": True, "runtime": {"beam_args"}}),
        [data.digest, bool(request.test), folder_digest(config.model.pretrained)],
        [file_digest(path) for path in files],
    )
    earlier = read_model(files[0]) if run else None
    return Materials(rows, tests, _lexicon(request.lexicon), vectors, earlier, synonyms, name[:8])


def _with_class_names(reader: Reader, data: Survey) -> list[Row]:
    classes = data.class_of_spelling

    def named(row: Row) -> Row:
        names = sorted({classes[name] for name in names_in(row.label)})
        return row._replace(label=tuple(names) if data.multi_label else names[0])

    return list(map(named, reader))


def _test_rows(source: str, request: Request, data: Survey, check: bool = False) -> list[Row]:
    reader = Reader(source, for_test_rows(request.read, data.multi_label), split="test")
    if check:
        found = survey(reader)
        unseen = checks.unseen_label_warnings(list(data.labels), data.multi_label, found)
        for warning in [*checks.reading_warnings(found), *unseen]:
            events.warn(warning)
        for warning in checks.overlap_warnings(data, found):
            events.warn(warning)
    return sample(list(reader), _MAX_TEST_ROWS)


def _split(
    rows: list[Row], config: Config, earlier: RunFolder | None, source: str
) -> tuple[list[Row], list[Row]]:
    """With the validation split's own seed, the test rows would take all of its texts."""
    seed = (config.data.split_seed + 1) % 2**31
    settings = DataSettings(validation_share=_TEST_SHARE, split_seed=seed)
    train, test = hold_out(rows, Config(data=settings))
    if earlier:
        seen = VersionData.read(earlier.record_folder(earlier.latest())).trained_keys
        test = [row for row in test if text_key(row.text) not in seen]
    if len(test) < 2 or not hold_out(train, config)[1]:
        raise SanaError(f"{source} has too few new texts to set some aside; add rows, or --test.")
    events.note(f"Without --test, {count(len(test), 'row')} are set aside for testing.")
    return train, sample(test, _MAX_TEST_ROWS)


def _lexicon(source: str) -> Lexicon | None:
    if source == "none":
        return None
    if source in ("rationales", "ner", "distill"):
        return Lexicon(source, "distill" if source == "distill" else "spans")
    word_list = load_word_list(source, lambda _: None)
    return Lexicon(f"list-{digest(vars(word_list))[:8]}", "list", word_list)
