"""Folders: of data files that are shards or splits, or of class folders with a text a file."""

import re
from collections.abc import Callable
from pathlib import Path

from sana.core.errors import SanaError, quote_all
from sana.corpus.reading.limits import MAX_ROW_CHARACTERS
from sana.corpus.reading.names import is_split, split_of
from sana.corpus.reading.parts import announce_parts, choose_parts
from sana.corpus.reading.source import extension
from sana.corpus.reading.table import Notify, Record, Records
from sana.corpus.reading.text import TextFile, detect_encoding, is_unicode

_LITTER = {"__MACOSX", "Thumbs.db", "desktop.ini"}
_METADATA = {"dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json"}
_TABLES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".arrow"}
_SHARD_NUMBER = re.compile(r"[0-9a-f]{8,}|\d+")


def shards_in(root: Path) -> dict[str, Path]:
    """Returns the data files of a folder by their names there, or none if it holds classes."""
    folders = _subfolders(root)
    holders = [folder for folder in folders if folder.name == "data" or split_of(folder.name)]
    files = [
        path
        for folder in (root, *holders)
        for path in _visible(folder)
        if path.is_file() and path.name not in _METADATA
        if extension(path) in _TABLES
        or (folder == root and not folders and extension(path) == ".txt" and split_of(path.name))
    ]
    is_classes = len(folders) - len(holders) > 1 or any(map(_subfolders, holders))
    return {} if is_classes else {path.relative_to(root).as_posix(): path for path in files}


def shard_records(
    root: Path, shards: dict[str, Path], split: str, read: Callable[[Path], Records], notify: Notify
) -> Records:
    chosen = choose_parts(shards, split, str(root))
    if len({_SHARD_NUMBER.sub("", name) for name in chosen}) > 1:
        raise SanaError(
            f"{root} holds {quote_all(chosen)}, which are not numbered shards of one table; give "
            "one file, or a folder with a folder of texts for each class."
        )
    announce_parts(str(root), quote_all(chosen), [n for n in shards if n not in chosen], notify)
    number, columns = 0, None
    for path in map(shards.__getitem__, chosen):
        for index, record in enumerate(read(path)):
            columns = columns or record.values.keys()
            if not index and record.values.keys() != columns:
                notify(f"{path} starts with other columns than {chosen[0]}; make them the same.")
            number += 1
            yield record._replace(line=number, file=f"{path} line {record.line}")


def folder_records(root: Path, split: str, encoding: str | None, notify: Notify) -> Records:
    # aclImdb holds train/ and test/; 20 Newsgroups holds 20news-bydate-train/ and so on.
    if splits := [f.name for f in _subfolders(root) if split_of(f.name) and _subfolders(f)]:
        if len(chosen := choose_parts(splits, split, str(root))) > 1:
            raise SanaError(f"{root} holds {quote_all(chosen)}; give the path of one of them.")
        root /= chosen[0]
        notify(f"Read the class folders in {root}.")
    classes = _subfolders(root)
    if root / "unsup" in classes:
        classes.remove(root / "unsup")
        notify(f"{root / 'unsup'} holds unlabelled texts and was left out.")
    if all(is_split(folder.name) for folder in classes):
        raise SanaError(
            f"{root} has no class folders or data files; give a file, or FOLDER/CLASS/text files."
        )
    paths = [path for folder in classes for path in _files(folder)]
    # One short file says little of its code page, so those that use one are judged together.
    legacy = {} if encoding else {path: None for path in paths if not is_unicode(path)}
    code_page = detect_encoding(legacy, f"Some text in {root}", notify)
    for number, path in enumerate(paths, 1):
        with TextFile(path, code_page if path in legacy else encoding, notify).open() as stream:
            text = stream.read(MAX_ROW_CHARACTERS + 1).removeprefix("\ufeff")
        values = {"id": path.relative_to(root).as_posix(), "text": text, "label": path.parent.name}
        yield Record(number, values, str(path))


def _visible(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    except OSError as error:
        raise SanaError(f"{folder}: {error.strerror}; check the folder.") from None
    return [entry for entry in entries if entry.name[0] != "." and entry.name not in _LITTER]


def _subfolders(folder: Path) -> list[Path]:
    return [entry for entry in _visible(folder) if entry.is_dir()]


def _files(folder: Path) -> list[Path]:
    entries = _visible(folder)
    if inner := next((entry for entry in entries if entry.is_dir()), None):
        raise SanaError(
            f"{inner} is a folder inside a class folder; give the folder that directly holds the "
            f"class folders, perhaps {folder}."
        )
    if table := next((entry for entry in entries if extension(entry) in _TABLES - {".json"}), None):
        raise SanaError(
            f"{table} is a table, and a class folder holds a file for each text; give one table "
            "with a label column."
        )
    return entries
