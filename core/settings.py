"""Builds a Config from a preset, a TOML file and single overrides, in that order."""

import codecs
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path

import tomli
from pydantic import ValidationError

from sana.core.config import CLASS_TABLES, FORMAT_VERSION, Config, flatten, nest
from sana.core.earlier_run import inherited_settings
from sana.core.errors import SanaError, nearest, quote, quote_all
from sana.core.migrations import former_defaults, upgrade_settings
from sana.core.presets import PRESETS, RECURRENT_SETTINGS, SEQ2SEQ


def resolve_config(
    preset: str = "default",
    file: str | Path | None = None,
    overrides: Mapping[str, object] | None = None,
    seed: int | None = None,
    task: str | None = None,
    *,
    start_from: str | Path | None = None,
) -> Config:
    """Returns the settings for a training. Those of the run `start_from` replace the defaults."""
    if preset not in PRESETS:
        raise SanaError(f"There is no preset {quote(preset)}; use one of {quote_all(PRESETS)}.")
    from_file, single = _read_toml(Path(file)) if file else {}, flatten(dict(overrides or {}))
    layers: list[tuple[str, Mapping[str, object]]] = [
        ("--from", inherited_settings(start_from) if start_from else {}),
        (f"preset {preset}", PRESETS[preset]),
        (str(file), upgrade_settings(from_file)),
        ("--set", upgrade_settings(single)),
        ("--seed", {} if seed is None else {"seed": seed}),
        ("--task", {} if task is None else {"task": task}),
    ]
    if [values["task"] for _, values in layers if "task" in values][-1:] == ["seq2seq"]:
        if preset != "default":
            raise SanaError(f"The preset {preset} is a classifier's; drop it for --task seq2seq.")
        layers.insert(0, ("preset default", SEQ2SEQ))
    layers.insert(0, ("format_version", former_defaults(from_file | single)))
    known = Config().flat()
    flat: dict[str, object] = {}
    origins = {}
    for origin, values in layers:
        for key, value in values.items():
            key, value = _with_class(key, value, flat)
            if key not in known:
                raise SanaError(
                    f"{origin}: there is no setting {quote(key)}; "
                    f"the nearest is {quote(_nearest_key(key, known))}."
                )
            flat[key], origins[key] = value, origin
    if flat.keys() & RECURRENT_SETTINGS or flat.get("export.cudnn"):
        flat.setdefault("model.encoder", "gru")
    try:
        config = Config.model_validate(nest(flat))
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(str(part) for part in problem["loc"][:2] if isinstance(part, str))
        remedy = problem["msg"].replace("Input should", "it should").removeprefix("Value error, ")
        if key == "format_version":
            remedy = f"this release reads versions 1 to {FORMAT_VERSION}. Upgrade sana-text"
        if key == "training.class_weights":
            remedy = 'it should be "none", "balanced" or weights above 0 such as {spam = 3}'
        origin = origins[key]
        if key in CLASS_TABLES:
            remedy = f"give a class a fraction above 0 and below 1, as in {key}.spam=0.95"
            key += "".join(f" of {quote(name)}" for name in problem["loc"][2:3])
        raise SanaError(f"{origin}: {key} is {quote(problem['input'])}; {remedy}.") from None
    if config.has_pairs and (given := next(filter(flat.get, CLASS_TABLES), None)):
        raise SanaError(f"{given} is for a classifier; drop it for --task seq2seq.")
    return config


def parse_assignments(assignments: Iterable[str]) -> dict[str, object]:
    """Parses `section.key=value` texts. A value is TOML, or else a bare string."""
    values = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise SanaError(f"--set {quote(assignment)} has no value; write section.key=value.")
        if text.lower() in ("true", "false"):
            text = text.lower()
        try:
            values[key] = tomli.loads(f"value = {'0' * text.startswith('.')}{text}")["value"]
        except tomli.TOMLDecodeError:
            values[key] = text
    return values


def _with_class(key: str, value: object, earlier: Mapping[str, object]) -> tuple[str, object]:
    """Makes `export.recall.spam` one more entry of its table, and every class name a text."""
    setting = next((s for s in CLASS_TABLES if f"{key}.".startswith(f"{s}.")), None)
    if setting and key != setting:
        table = earlier.get(setting)
        name = key.removeprefix(f"{setting}.").strip("\"'")
        key, value = setting, (table if isinstance(table, dict) else {}) | {name: value}
    if setting and isinstance(value, Mapping):
        value = {str(name): float(v) if isinstance(v, Real) else v for name, v in value.items()}
    return key, value


def _nearest_key(key: str, known: Iterable[str]) -> str:
    same_name = [name for name in known if name.split(".")[-1] in [key, *key.split(".")[1:]]]
    return nearest(key, same_name or known)


def _read_toml(path: Path) -> dict[str, object]:
    try:
        content = path.read_bytes()
        utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return flatten(tomli.loads(content.decode("utf-16" if utf16 else "utf-8-sig", "replace")))
    except OSError as error:
        raise SanaError(f"{path}: {error.strerror}; check the path given to --config.") from None
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise SanaError(f"{path} is not valid TOML: {error}. Correct that place.") from None
