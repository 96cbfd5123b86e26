"""What an encoder-decoder wrote, and which source words each of its words attended to."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Word:
    """`text` is `whole[start:end]`."""

    text: str
    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class Translation:
    """`alignment[i][j]` is the share of `output_words[i]`'s attention on `source_words[j]`.

    `truncated` says that the source was not read to its end, or that the output hit its limit.
    """

    output: str
    alignment: list[list[float]]
    source_words: list[Word]
    output_words: list[Word]
    truncated: bool

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def translations_from(outputs: Mapping[str, Any]) -> Iterator[Translation]:
    """Unpacks the columns that the signatures return."""
    for row, output in enumerate(outputs["output"]):
        source_words, output_words = (
            [Word(**word) for word in json.loads(outputs[name][row])]
            for name in ("source_words", "output_words")
        )
        yield Translation(
            output=output.decode() if isinstance(output, bytes) else output,
            alignment=[list(map(float, line)) for line in json.loads(outputs["alignment"][row])],
            source_words=source_words,
            output_words=output_words,
            truncated=bool(outputs["truncated"][row]),
        )
