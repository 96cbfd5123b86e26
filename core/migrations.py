"""Every migration of what an earlier release stored. Readers call these, and see today's format.

They sit in `core` because every layer opens stored files. Each takes and returns plain JSON
values, and leaves a value of today's format as it is. tests/promises/ holds each release's files.
"""

import importlib
import sys
from collections.abc import Callable, Mapping
from functools import partial
from types import ModuleType
from typing import Any

from sana.core.config import FIRST_SPLITTER, FORMAT_VERSION, flatten, nest

Json = dict[str, Any]

# Settings that were added later, each with the value that describes a training without it.
# A new setting needs a line here unless its default does that.
_ADDED_SETTINGS: Json = {"words.splitter": FIRST_SPLITTER, "model.bfloat16": False}
# By format: the defaults that the next format changed, with the values that they had.
_FORMER_DEFAULTS: dict[int, Json] = {
    1: {"model.encoder": "gru"},
    2: {"model.pretrained": "sentence-transformers/all-MiniLM-L6-v2"},
}
# The classes that a pickled estimator names, by their former module, with today's module.
_MOVED_CLASSES = {
    "sana.analysis.bundle": {"Bundle": "sana.runs.bundle", "_ReportInputs": "sana.runs.bundle"},
    "sana.analysis.version_data": {"VersionData": "sana.runs.version_data"},
    "sana.analysis.evaluation": {"Answer": "sana.analysis.evaluation.answers"},
}


def former_defaults(settings: Mapping[str, object]) -> Json:
    """Returns what flat settings leave unsaid, if they name an earlier `format_version`."""
    version = settings.get("format_version")
    if type(version) is not int or version not in _FORMER_DEFAULTS:
        return {}
    defaults: Json = {}
    for later in reversed(range(version, FORMAT_VERSION)):
        defaults |= _FORMER_DEFAULTS[later]
    return defaults


def upgrade_settings(settings: Mapping[str, object]) -> Json:
    """Returns flat settings under today's names. They may be a file's few, or a record's all."""
    upgraded = dict(settings)
    version = upgraded.get("format_version")
    if type(version) is int and version in _FORMER_DEFAULTS:
        upgraded["format_version"] = FORMAT_VERSION
    return upgraded


def upgrade_record(record: Json) -> Json:
    """For a version's record.json. Its own number is no guide: a rollback stamps it anew."""
    if "config" not in record:
        return record
    settings = upgrade_settings(flatten(record["config"]))
    missing = {key: value for key, value in _ADDED_SETTINGS.items() if key not in settings}
    return record | {"config": nest(settings | missing)}


def upgrade_model(facts: Json) -> Json:
    """For the facts of a trainable model, from its file or from a pickle."""
    added = nest(_ADDED_SETTINGS).get("model", {})
    facts = facts | {"settings": added | facts["settings"]}
    is_classifier = "classes" in facts
    if is_classifier and "splitter" not in facts:  # Format 1.
        facts["shape"] = facts.pop("bert")
        facts["word_list"] = facts["word_list"] | {"literal": True}
        facts |= {"splitter": FIRST_SPLITTER, "class_of_side": {}}
        facts |= {"centred": False, "frozen": False}
    added = {"spreads": False, "descriptions": {}, "other_class": None, "renamed": {}}
    return added | facts if is_classifier else facts


def upgrade_word_list(fields: Json, as_plain: Callable[[str], str]) -> Json:
    """Formats 1 and 2 had no patterns, so `as_plain` escapes the entries that look like one."""
    if "binding" in fields:
        return fields
    by_entry = {
        name: {as_plain(entry): value for entry, value in fields.get(name, {}).items()}
        for name in ("weights", "sides", "other_sides")
    }
    ignored = list(map(as_plain, fields["ignored"]))
    return fields | by_entry | {"ignored": ignored, "binding": [], "descriptions": {}}


def upgrade_model_info(info: Json) -> Json:
    """For a SavedModel's sana.json. An `operations` of None means that the cost is unknown."""
    added = {"costly": info["encoder"] == "bert", "operations": None, "revision": None}
    return added | {"bfloat16": False, "attended_words": None} | info


def upgrade_judged_row(row: Json) -> Json:
    """For a line of held_out.jsonl.gz. Format 1 stored no answers."""
    return {"answer": ""} | row


def recipe_from_model(facts: Json) -> Json:
    """Stands in for recipe.json, which formats 1 and 2 lack.

    A classifier holds its list's sides and ignored words. No glossary or reading flag was kept.
    """
    fields = facts.get("word_list", {"sides": {}, "ignored": []})
    weights = {entry: strength for entry, (_, strength) in fields["sides"].items()}
    return {
        "source": "the word list" if weights or fields["ignored"] else "none",
        "word_list": fields | {"weights": weights},
        "glossary": [],
        "reading": {},
        "options": {},
    }


def upgrade_bundle(fields: Json) -> Json:
    """For the attributes of a pickled estimator's `Bundle`."""
    fields["data"].__dict__.setdefault("labels", {})
    if history := getattr(fields["_report"], "history", None):
        vars(history).setdefault("rules", [])
    added: Json = {"recipe": None, "rows": [], "_hashed_answers": {}}
    return added | fields | {"record": upgrade_record(fields["record"])}


def let_pickle_find_moved_classes() -> None:
    """Gives each former module the classes that it had. They are imported only if asked for."""
    for former, classes in _MOVED_CLASSES.items():
        try:
            module = importlib.import_module(former)
        except ModuleNotFoundError:
            module = sys.modules[former] = ModuleType(former)
        vars(module)["__getattr__"] = partial(_moved_class, classes)


def _moved_class(modules: Mapping[str, str], name: str) -> type:
    if name not in modules:
        raise AttributeError(name)
    return getattr(importlib.import_module(modules[name]), name)
