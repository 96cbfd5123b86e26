"""The flags that settle how a file is read."""

from dataclasses import asdict, dataclass, replace

from sana.core.errors import SanaError, quote, quote_all
from sana.corpus.reading.names import is_side, normal

FORMATS = ("csv", "json", "xlsx", "parquet", "fasttext", "lines")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a data file. Whatever is left as None is worked out from the content.

    A column is given by its name, its position counted from 1, or a dotted path into nested
    records. `text_column`, `label_column` and `weak_label_column` take several, joined by commas.
    """

    text_column: str | None = None
    label_column: str | None = None
    id_column: str | None = None
    rationale_column: str | None = None
    weak_label_column: str | None = None
    weight_column: str | None = None
    encoding: str | None = None
    format: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    sheet: str | None = None
    multi_label: bool | None = None
    header_rows: int | None = None
    lexicon_column: str | None = None  # A word list's entries, then the others to read.

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise SanaError(f"--format is {quote(self.format)}; use one of {quote_all(FORMATS)}.")
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise SanaError(f'--delimiter is {quote(self.delimiter)}; give one character or "tab".')
        if self.header_rows is not None and (self.header_rows < 1 or self.header is False):
            raise SanaError("--header-rows counts from 1; for no header, give only --no-header.")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except LookupError:
                raise SanaError(
                    f"--encoding {quote(self.encoding)} is unknown; "
                    "use a name such as utf-8, utf-16, cp1252 or gb18030."
                ) from None

    def names_given(self, role: str) -> set[str]:
        """Returns the normalised names that a role's flag may stand for, without positions."""
        given = getattr(self, f"{role}_column") or ""
        parts = {normal(part) for part in given.split(",")} - {""}
        names = {part for part in parts if not part.isdigit()}
        return names | {normal(given)} if names else names

    def side_names(self) -> set[str]:
        """Returns `names_given` for the weak labels and the weights."""
        return self.names_given("weak_label") | self.names_given("weight")


class PairOptions(ReadOptions):
    """Options for rows whose text is a source, and whose label is its target."""


def for_pairs(options: ReadOptions) -> PairOptions:
    if options.multi_label or options.rationale_column:
        raise SanaError("--multi-label and --rationale-column are a classifier's; drop them.")
    if options.weak_label_column or options.weight_column:
        raise SanaError(
            "--weak-label-column and --weight-column are a classifier's, and an encoder-decoder "
            "learns every pair alike; drop them."
        )
    return PairOptions(**asdict(options))


def names_a_side(cell: str, options: ReadOptions) -> bool:
    """Only among pairs does a cell such as `source` make a header."""
    return isinstance(options, PairOptions) and (is_side(cell, "source") or is_side(cell, "target"))


def for_test_rows(options: ReadOptions, multi_label: bool) -> ReadOptions:
    """A multi-label model's test rows are multi-label, even if none of them has several."""
    return replace(options, multi_label=True) if multi_label else options
