"""Everything that one training asks for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from sana.core.config import Config
from sana.core.settings import resolve_config
from sana.corpus.reading.options import ReadOptions


@dataclass(frozen=True, kw_only=True)
class Job:
    data: str
    test: str | None
    lexicon: str
    vectors: str | None
    run_dir: str | None
    config: Config
    read: ReadOptions
    force: bool = False
    # Digests of the content behind `data`, `test` and `vectors`, where it can be read in advance.
    digests: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> bytes:
        return TypeAdapter(Job).dump_json(self)

    @staticmethod
    def from_json(content: bytes) -> "Job":
        return TypeAdapter(Job).validate_json(content)


def make_job(
    data: str | Path,
    out: str | Path | None,
    test: str | Path | None = None,
    lexicon: str | Path = "none",
    vectors: str | Path | None = None,
    preset: str = "default",
    seed: int | None = None,
    config: str | Path | None = None,
    settings: Mapping[str, object] | None = None,
    read: ReadOptions | None = None,
    force: bool = False,
) -> Job:
    """Takes the arguments of `sana.train`."""
    return Job(
        data=str(data),
        test=str(test) if test else None,
        lexicon=str(lexicon),
        vectors=str(vectors) if vectors else None,
        run_dir=None if out is None else str(out),
        config=resolve_config(preset, config, settings, seed),
        read=read or ReadOptions(),
        force=force,
    )
