"""Writes a draft as plain files, with the one `sana train` that gives its model."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from sana.core.config import FORMAT_VERSION
from sana.core.errors import SanaError, quote
from sana.core.files import move_into_place, write_files
from sana.core.run_folder import RunFolder
from sana.core.wording import shell_path, shell_word
from sana.corpus.labels import UNLABELLED
from sana.corpus.lexicons.list_file import ListSource, read_word_list
from sana.corpus.lexicons.word_list import Entry
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.picks import PICKED, pick_of
from sana.corpus.reading.row import Row
from sana.corpus.sources import save_training, saved_splits
from sana.serving.model_info import read_info
from sana.workbench.draft import Draft, listed_entries
from sana.workbench.errors import NotKeptError
from sana.workbench.journal import Journal, Revision
from sana.workbench.opening import FOLDER
from sana.workbench.settings import Settings
from sana.workbench.texts import Texts

LABELLED, UNLABELLED_FILE, WORDS = "labelled.jsonl", "unlabelled.jsonl", "words.json"
CLASSES, SETTINGS = "classes.json", "settings.toml"
_FLAGS = {UNLABELLED_FILE: "unlabelled", WORDS: "lexicon", CLASSES: "classes", SETTINGS: "config"}


@dataclass(frozen=True)
class Export:
    revision: int
    folder: Path
    files: list[str]  # The first is the data.
    read: dict[str, Any]  # Fields of ReadOptions.

    @property
    def data(self) -> Path:
        return self.folder / self.files[0]

    @property
    def options(self) -> dict[str, Any]:
        """Returns the arguments of `sana.train` that name a file."""
        return {"lexicon": "none"} | {_FLAGS[name]: self.folder / name for name in self.files[1:]}

    def command(self, run: RunFolder) -> str:
        words = ["sana", "train", shell_path(self.data)]
        for name, value in (self.options | self.read | {"out": run.path.absolute()}).items():
            flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
            words += [flag] if isinstance(value, bool) else [flag, shell_word(str(value))]
        return " ".join([*words, "--runner", "direct"])


def export(
    head: Revision, texts: Texts, settings: Settings, run: RunFolder, renames: dict[str, str]
) -> Export:
    """An earlier export is never replaced, since its files may have been edited."""
    draft, home = head.draft, (run.path / FOLDER / "exports").absolute()
    rows = texts.labelled_rows(draft, texts.trained(draft))
    sources = list({source: None for row in rows for source in row.votes or ()})
    is_weighted = any(row.weight != 1 for row in rows)
    records = [_record(row, sources, is_weighted) for row in rows]
    files = {
        LABELLED: _lines(record for record in records if "label" in record),
        UNLABELLED_FILE: _lines(record for record in records if "label" not in record),
        WORDS: _array(map(_entry_record, draft.list_lines)),
        CLASSES: json.dumps(
            dict(sorted(draft.classes.items())), indent=1, ensure_ascii=False
        ).encode(),
        SETTINGS: "".join(_settings_lines(draft, settings, renames)).encode(),
    }
    files = {name: content for name, content in files.items() if content}
    read: dict[str, Any] = {"text_column": "text", "multi_label": texts.multi_label}
    read |= {"weak_label_column": ",".join(map(_column, sources))} if sources else {}
    read |= {"weight_column": "weight"} if is_weighted else {}
    names = (f"{head.number}{f'-{n}' * (n > 1)}" for n in count(1))
    folder = next(home / name for name in names if _is_free_for(home / name, files))
    try:
        home.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home, prefix=".") as scratch:
            (made := Path(scratch, "files")).mkdir()
            write_files(made, files)
            _require_read_back(Export(head.number, made, list(files), read), rows, draft)
            if not folder.exists():
                move_into_place(made, folder)
    except OSError as error:
        raise NotKeptError(f"Nothing was exported to {home}: {error.strerror}.") from None
    return Export(head.number, folder, list(files), read)


def renames_since(run: RunFolder, journal: Journal, draft: Draft) -> dict[str, str]:
    """Returns today's name for each class that the latest version knows by another."""
    if not run.versions():
        return {}
    published = [
        n for n, version in journal.log.notes("published").items() if version == run.latest()
    ]
    then = journal.draft_at(published[-1]).renamed if published else {}
    classes = read_info(run.model(run.latest()))["classes"]
    moved = {name: draft.successor(name, then) for name in classes if name not in draft.classes}
    return {old: new for old, new in moved.items() if new}


def _record(row: Row, sources: list[str], is_weighted: bool) -> dict[str, Any]:
    record: dict[str, Any] = {"text": row.text} | ({} if row.id is None else {"id": row.id})
    if row.label != UNLABELLED:
        record |= {"label": row.label, PICKED: pick_of(row)}
    votes = {_column(name): (row.votes or {}).get(name, UNLABELLED) for name in sources}
    return record | votes | ({"weight": row.weight} if is_weighted else {})


def _column(source: str) -> str:
    """Keeps a weak source's column apart from our own, and fit for a list of columns."""
    is_ours = source.casefold() in ("text", "id", "label", "weight")
    return f"weak {source}" if is_ours else source.replace(",", " ")


def _entry_record(line: Entry) -> dict[str, Any]:
    return {
        "word": line.text,
        "category": line.category,
        "weight": line.weight,
        "always": line.always,
    }


def _lines(records: Iterable[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def _array(records: Iterable[dict[str, Any]]) -> bytes:
    lines = _lines(records).splitlines()
    return b"[\n" + b",\n".join(lines) + b"\n]\n" if lines else b""


def _settings_lines(draft: Draft, settings: Settings, renames: dict[str, str]) -> Iterator[str]:
    given = settings.config(draft).given()
    del given["data.classes"], given["data.descriptions"]  # They have a file of their own.
    given |= {"data.renamed": renames} if renames else {}
    yield f"format_version = {FORMAT_VERSION}\n"
    yield from (f"{key} = {_toml(value)}\n" for key, value in sorted(given.items()))


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in sorted(value.items())) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _is_free_for(folder: Path, files: dict[str, bytes]) -> bool:
    """Says whether the folder is new, or holds these very files."""
    return not folder.exists() or files == {
        path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()
    }


def _require_read_back(written: Export, rows: list[Row], draft: Draft) -> None:
    """The readers tidy what people type, and must not take an odd name for something else."""
    read, scratch = ReadOptions(**written.read), written.folder.with_name("read")
    save_training(written.data, None, written.options.get("unlabelled"), read, False, scratch)
    found = {(row.text, row.label) for row in saved_splits(scratch)["train"]}
    if lost := next((row for row in rows if (row.text, row.label) not in found), None):
        raise SanaError(
            f"Training would not read {quote(lost.text)} with its label {quote(lost.label)} as "
            "it stands here; give that class a plainer name."
        )
    if draft.entries:
        source = ListSource(str(written.options["lexicon"]), read, draft.classes)
        ours, theirs = (
            listed_entries(word_list, {})
            for word_list in (draft.word_list, read_word_list(source, lambda _: None))
        )
        if odd := next((phrase for phrase in ours if ours[phrase] != theirs.get(phrase)), None):
            raise SanaError(
                f"Training would not read the entry {quote(odd)} as it stands here; write it in "
                "another way, or give its class a plainer name."
            )
