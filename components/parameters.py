"""Step parameters. A step gets only what affects it, since all of it goes into its cache key."""

from sana.core.config import Config

TRAINING_SECTIONS = (
    "seed",
    "data",
    "words",
    "model",
    "ngrams",
    "supervision",
    "training",
    "runtime",
)


def pack(config: Config, *sections: str) -> str:
    return config.model_dump_json(include={"task", *sections}, exclude_unset=True)


def unpack(packed: str) -> Config:
    return Config.model_validate_json(packed)
