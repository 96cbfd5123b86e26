"""A folder of class folders, with one text in each file."""

from pathlib import Path

from sana.core.errors import SanaError, count
from sana.corpus.reading.limits import MAX_ROW_CHARACTERS, row_too_long
from sana.corpus.reading.source import first_bytes
from sana.corpus.reading.table import Notify, Record, Records
from sana.corpus.reading.text import decode_document

_LITTER = {"__MACOSX", "Thumbs.db", "desktop.ini"}


def folder_records(root: Path, split: str, encoding: str | None, notify: Notify) -> Records:
    classes = _subfolders(root)
    # aclImdb holds train/ and test/; 20 Newsgroups holds 20news-bydate-train/ and so on.
    splits = {folder.name.rpartition("-")[2].lower(): folder for folder in classes}
    if split in splits and _subfolders(splits[split]):
        root, classes = splits[split], _subfolders(splits[split])
        notify(f"Read the class folders in {root}.")
    if root / "unsup" in classes:
        classes.remove(root / "unsup")
        notify(f"{root / 'unsup'} holds unlabelled texts and was left out.")
    if not classes:
        raise SanaError(f"{root} has no class folders; give a file, or FOLDER/CLASS/text files.")
    number, guessed = 0, []
    for folder in classes:
        for path in _files(folder):
            number += 1
            content = first_bytes(path, 4 * MAX_ROW_CHARACTERS + 1)
            if len(content) > 4 * MAX_ROW_CHARACTERS:
                raise row_too_long(str(path))
            text, was_guessed = decode_document(content, encoding, path)
            guessed += [path] * was_guessed
            values = {"id": path.relative_to(root).as_posix(), "text": text, "label": folder.name}
            yield Record(number, values, str(path))
    if guessed:
        notify(
            f"Read {count(len(guessed), 'file')}, such as {guessed[0]}, as Windows-1252 (cp1252); "
            "if that is wrong, give --encoding."
        )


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
    return entries
