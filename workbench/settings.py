"""The settings that a session trains with. Those that name a class are in the draft."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sana.core.config import CLASS_TABLES, Config
from sana.core.errors import SanaError
from sana.corpus.labels import label_key, readable_names
from sana.corpus.renaming import Renaming
from sana.models.encoders.choice import encoder_settings
from sana.workbench.draft import Draft

CLASS_SETTINGS = (*CLASS_TABLES, "training.class_weights", "data.other_class")
_NOT_FIXED = (*CLASS_SETTINGS, "data.classes", "data.descriptions", "data.renamed")


@dataclass(frozen=True)
class Settings:
    fixed: Mapping[str, Any]  # No edit changes these.

    @classmethod
    def of(cls, config: Config, texts: Iterable[str], multi_label: bool) -> "Settings":
        """Settles the encoder once, so that every fit and every export names the same one."""
        chosen = encoder_settings(config, texts, labelled=0)
        fixed = {key: value for key, value in config.given().items() if key not in _NOT_FIXED}
        fixed |= {key: chosen[key] for key in ("model.encoder", "model.pretrained") & chosen.keys()}
        fixed.pop("format_version", None)
        return cls(
            fixed | {"training.pretrained_learning_rate": 0.0, "data.multi_label": multi_label}
        )

    def config(self, draft: Draft) -> Config:
        classes = {
            "data.classes": sorted(draft.classes),
            "data.descriptions": {name: line for name, line in draft.classes.items() if line},
        }
        config = Config().updated({**self.fixed, **draft.settings, **classes})
        return config.updated(encoder_settings(config, (), len(draft.labels)))

    def other_class(self, draft: Draft) -> str | None:
        """Returns the class that means "none of these"."""
        wanted = label_key(draft.settings.get("data.other_class", Config().data.other_class))
        return next((name for name in draft.classes if label_key(name) == wanted), None)

    def unexplained(self, draft: Draft, voted: Iterable[str]) -> list[str]:
        """Returns the classes with no label, vote, entry, description or real name."""
        other = self.other_class(draft)
        named = [name for name in draft.classes if name != other]
        known = {*readable_names(named), *Renaming(draft.renamed).names(voted)}
        known.update(*{mark.names for mark in draft.labels.values()})
        known.update(*(listed.categories for listed in draft.entries.values()))
        return [name for name in named if name not in known and not draft.classes[name]]

    def obstacle(self, draft: Draft, voted: Iterable[str]) -> str | None:
        """Says why no model can be fitted yet."""
        if len(draft.classes) < 2:
            return 'A model needs two classes. One of them may be "other", for none of these.'
        if len(self.unexplained(draft, voted)) == len(draft.classes) - bool(
            self.other_class(draft)
        ):
            return "The classes' names are only codes. Describe one, list a word or label a text."
        return None


def require_steerable(config: Config, owner: str) -> None:
    """Only a model whose states never change can be fitted again in a second."""
    if config.has_pairs:
        cause = "is an encoder-decoder, and the workbench steers classifiers"
    elif config.model.encoder == "bert" and not config.has_frozen_encoder:
        cause = "fine-tunes its encoder, so each edit would take minutes"
    elif not config.has_frozen_encoder:
        cause = f'trains the encoder "{config.model.encoder}", so each edit would take minutes'
    elif config.runtime.strategy != "single" or config.runtime.beam_args:
        cause = "trains on several devices or through Beam, and the workbench uses this machine"
    else:
        return
    raise SanaError(
        f"{owner} {cause}. It needs a frozen or static encoder: use the preset default or fast, "
        "with a new --out."
    )
