"""Commands that we print, with the paths and flags that they need to run as they stand."""

import json
import re
from argparse import Namespace
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from sana.analysis.reports.verdict import Step
from sana.cli import flags
from sana.core import events
from sana.core.config import Config
from sana.core.earlier_run import inherited_settings
from sana.core.encoders import PRETRAINED
from sana.core.presets import FROZEN
from sana.core.run_folder import AUDITS, REPORT_PAGE, RunFolder
from sana.core.wording import shell_path, shell_word
from sana.corpus.class_file import names_a_file
from sana.corpus.lexicons.sources import BUILT_IN
from sana.corpus.reading.source_names import path_and_split
from sana.corpus.renaming import parse_renames
from sana.runs.reading import trained_reading
from sana.runs.recipe import FILE_OPTIONS, Recipe

_STUDY_OPTIONS = ("test", "vectors", "preset", "seed", "config", "settings", "start_from")


def step_command(step: Step, arguments: Namespace, audit: Path | None) -> str:
    """Fills in a step of the verdict that `sana train` prints for these `arguments`."""
    program, command, *words = step["command"].split()
    options = flags.training_options(arguments)
    reading = dict(vars(options["read"]))
    list_options = {"lexicon_column": reading.pop("lexicon_column")}
    # The sheet gets the run's labels, so the texts to label can come from a file without them.
    picks_texts = command == "suggest" and step["advice"].startswith("Label")
    data = arguments.unlabelled if picks_texts and arguments.unlabelled else arguments.data
    # `suggest` takes from the run whichever reading flags fit another file.
    more = reading if "DATA" in words and data == arguments.data else {}
    if "LIST" in words:
        more |= list_options
    if command == "check" and "DATA" in words:
        more["classes"] = arguments.classes
    if command == "study":
        more |= {name: options[name] for name in _STUDY_OPTIONS}
        if renames := parse_renames(options.get("rename")):
            more["settings"] = options["settings"] | {"data.renamed": renames}
        if more["start_from"] and Path(more["start_from"]).samefile(arguments.out):
            del more["start_from"]  # That run has learned every text by now.
    paths = {
        "RUN": arguments.out,
        "DATA": data,
        "LIST": arguments.lexicon or audit,  # An audit holds the list that `--from` brought.
        "sheet.csv": _unused("sheet", ".csv"),
        "study": _unused("study"),
    }
    filled = [shell_path(paths[word]) if paths.get(word) else word for word in words]
    return " ".join([program, command, *filled, *_flags(more)])


def next_training(run: RunFolder, version: int, sheet: str, data: str) -> str:
    """Returns the command that trains on a sheet, made from `data`, as `version` was trained."""
    options = dict(Recipe.read(run.record_folder(version)).options)
    is_complete = bool(options)  # The estimator, and formats 1 and 2, store no options.
    class_file = ["classes"] * names_a_file(options.get("classes"))
    for name in options.keys() & {*FILE_OPTIONS, *class_file}:
        source = options[name]
        if source in BUILT_IN or source.startswith("tfds:"):
            continue
        if not Path(path_and_split(source)[0]).exists():
            events.warn(f"{source}, which version {version} was trained with, is gone.")
            is_complete = False
            del options[name]
        elif name == "unlabelled" and Path(source).resolve() == Path(data).resolve():
            del options[name]  # The sheet holds those texts.
        else:
            options[name] = _shortened(Path(source))
    if not is_complete:
        options["settings"] = _unusual_settings(run, version)
        if "lexicon" not in options:
            options |= {"lexicon": _audit_with_entries(run, version), "lexicon_column": None}
    options |= {k: v for k, v in vars(trained_reading(run, version)).items() if v is not None}
    return " ".join(["sana train", shell_path(sheet), *_flags(options | {"out": run.path})])


def _unusual_settings(run: RunFolder, version: int) -> dict[str, object]:
    """Returns those of a version's settings that a training would not choose by itself."""
    settings, usual = inherited_settings(run.path, version), Config().flat()
    if settings["model.encoder"] in PRETRAINED:
        usual = {key: usual[key] for key in usual.keys() - FROZEN.keys()}
    return {key: value for key, value in settings.items() if value != usual.get(key)}


def _audit_with_entries(run: RunFolder, version: int) -> Path | None:
    """A version's report names its audit, which holds its whole list."""
    page = (run.record_folder(version) / REPORT_PAGE).read_text("utf-8")
    for name in re.findall(rf"{AUDITS}/[0-9a-f]+\.txt", page):
        lines = (run.path / name).read_bytes().splitlines() if (run.path / name).is_file() else []
        if sum(not line.startswith(b"#") for line in lines if line.strip()) > 1:  # One is a header.
            return run.path / name
    return None


def _flags(options: Mapping[str, Any]) -> list[str]:
    """Turns arguments of `sana.train`, and reading options, into words for a shell."""
    words = []
    for name, value in options.items():
        flag = "from" if name == "start_from" else name.replace("_", "-")
        if value is None or (name, value) == ("preset", "default"):
            continue
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif name == "rename":
            words += [f"--rename{'=' if p.startswith('-') else ' '}{shell_word(p)}" for p in value]
        elif name == "settings":
            words += [f"--set {shell_word(f'{key}={_toml(value[key])}')}" for key in value]
        elif name in (*FILE_OPTIONS, "out"):
            words.append(f"--{flag} {shell_path(value)}")
        else:
            text = "tab" if value == "\t" else str(value)
            words.append(f"--{flag}{'=' if text.startswith('-') else ' '}{shell_word(text)}")
    return words


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", "="))


def _shortened(path: Path) -> str:
    short = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    return f"./{short}" if short in BUILT_IN else short


def _unused(stem: str, suffix: str = "") -> str:
    names = (f"{stem}{suffix}" if n == 1 else f"{stem}-{n}{suffix}" for n in count(1))
    return next(name for name in names if not Path(name).exists())
