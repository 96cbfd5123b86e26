"""Puts given classes and renames into the settings, and moves each setting that names a class."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from sana.core import events
from sana.core.config import MAX_DESCRIPTION, Config
from sana.core.errors import BadInputError, nearest, quote, quote_all
from sana.corpus.labels import label_key
from sana.corpus.renaming import Renaming, chained

_LARGEST_SHARE = 0.99
# What a merged class gets. A text that reached either threshold still reaches the lower one.
_MERGES: dict[str, Callable[[list], Any]] = {
    "data.descriptions": lambda lines: "; ".join(dict.fromkeys(filter(None, lines))),
    "data.class_shares": lambda shares: min(sum(shares), _LARGEST_SHARE),
    "training.class_weights": max,
    "export.thresholds": min,
    "export.recall": max,
    "export.precision": max,
}


def settle_classes(
    config: Config,
    own: Config,
    classes: Mapping[str, str],
    renames: Mapping[str, str],
    inherited_renames: Mapping[str, str],
) -> tuple[Config, "NewRenames"]:
    """Adds `--classes` and `--rename`. `own` is `config` without what `--from` brought.

    Renames add to the inherited ones, unless the settings clear those with an empty table.
    """
    config, own = with_classes(config, classes), with_classes(own, classes)
    earlier = {} if own.given().get("data.renamed") == {} else inherited_renames
    if later := own.data.renamed | dict(renames):
        config = config.updated({"data.renamed": chained(earlier, later)})
    renaming, settled = Renaming(config.data.renamed), set(map(label_key, own.data.class_shares))
    shared = [n for n in config.data.class_shares if label_key(renaming.name(n)) not in settled]
    return renamed_config(config, own), NewRenames(later, [*own.data.classes, *earlier], shared)


def with_classes(config: Config, classes: Mapping[str, str]) -> Config:
    """Takes what `read_classes` gives. A class without a description keeps any that it has."""
    changes: dict[str, object] = {"data.classes": list(classes)} if classes else {}
    if described := {name: line for name, line in classes.items() if line}:
        changes["data.descriptions"] = overlaid(config.data.descriptions, described)
    return config.updated(changes)


def overlaid(table: Mapping[str, Any], newer: Mapping[str, Any]) -> dict[str, Any]:
    """Joins two tables by class, in which a class may be spelled in two ways."""
    replaced = set(map(label_key, newer))
    return {name: v for name, v in table.items() if label_key(name) not in replaced} | dict(newer)


def renamed_config(config: Config, own: Config | None = None) -> Config:
    """Returns `config` with the new names of its `data.renamed` in every setting.

    `own` holds the settings that did not come with `--from`. They replace the inherited ones of
    the same class, and are not merged with them.
    """
    if not (renaming := Renaming(config.data.renamed)):
        return config
    settings, given = config.flat(), (own or config).flat()
    changes: dict[str, object] = {
        "data.classes": renaming.names(config.data.classes),
        "data.other_class": renaming.name(config.data.other_class),
    }
    for key in (key for key in _MERGES if isinstance(settings[key], dict)):
        table, own_table = cast(dict, settings[key]), given[key]
        fresh = {n: v for n, v in table.items() if isinstance(own_table, dict) and n in own_table}
        inherited = {name: value for name, value in table.items() if name not in fresh}
        groups = overlaid(renaming.grouped(inherited), renaming.grouped(fresh))
        changes[key] = {name: _merged(key, name, values) for name, values in groups.items()}
    return config.updated({key: value for key, value in changes.items() if value != settings[key]})


def _merged(setting: str, name: str, values: list) -> Any:
    if len(values) == 1:
        return values[0]
    value = _MERGES[setting](values)
    if not isinstance(value, str):
        events.note(f"The merged class {quote(name)} has {value:g} in {setting}.")
    elif len(value) > MAX_DESCRIPTION:
        raise BadInputError(
            f"The descriptions merged into {quote(name)} are over {MAX_DESCRIPTION:,} characters "
            "together; give it a shorter one with --classes."
        )
    return value


@dataclass(frozen=True)
class NewRenames:
    """The renames that a training was given, kept until its data can show a mistake in them."""

    table: dict[str, str] = field(default_factory=dict)
    named: list[str] = field(default_factory=list)  # By `--classes`, or by earlier renames.
    shared: list[str] = field(default_factory=list)  # Those whose shares a new name takes over.

    def require_known(self, names: Iterable[str]) -> None:
        """`names` are those of the data, the list and earlier versions, before the renaming."""
        known = {label_key(name): name for name in [*names, *self.named]}
        unknown = [old for old in self.table if label_key(old) not in known]
        if unknown and known:  # With no class at all, another check says so.
            closest = known[nearest(label_key(unknown[0]), known)]
            raise BadInputError(
                f"--rename names {quote(unknown[0])}, which is not a class; the nearest is "
                f"{quote(closest)}. Correct it, or drop it if your files have the new name."
            )

    def check_fit(self, names: Collection[str]) -> None:
        """A loaded estimator keeps its renames, so one may be of a name that `y` has lost."""
        known = set(map(label_key, names))
        unknown = [old for old in self.table if label_key(old) not in known]
        if unknown := [old for old in unknown if label_key(self.table[old]) in known]:
            events.warn(f"data.renamed names {quote_all(unknown)}, which y and the lexicon lack.")
        self.require_whole_shares(names)

    def require_whole_shares(self, classes: Collection[str]) -> None:
        """One part's share is not the merged class's. `classes` are those before the renaming."""
        shared = set(map(label_key, self.shared))
        distinct = {label_key(name): name for name in classes}.values()
        for new, parts in Renaming(self.table).grouped({n: n for n in distinct}).items():
            lacking = [name for name in parts if label_key(name) not in shared]
            if 0 < len(lacking) < len(parts):
                raise BadInputError(
                    f"{quote_all(parts)} are merged, and data.class_shares has no share for "
                    f"{quote_all(lacking)}; give it the share of {quote(new)} as a whole."
                )
