"""Excel workbooks."""

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape

from sana.core.errors import SanaError, quote, quote_all
from sana.corpus.reading.grid import named_header
from sana.corpus.reading.limits import CELL_BYTES, check_expansion
from sana.corpus.reading.options import ReadOptions
from sana.corpus.reading.table import GridRow, Notify

_LAST_ROW = 1 << 20
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_DAMAGE = (zipfile.BadZipFile, zlib.error, ParseError, LookupError, ValueError, OSError, EOFError)


def sheet_rows(path: Path, options: ReadOptions, notify: Notify) -> Iterator[GridRow]:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_expansion(str(path), path.stat().st_size, unpacked)
        # Given a stream, openpyxl does not judge the file by its extension.
        with path.open("rb") as stream:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            packed, unpacked = path.stat().st_size, 0
            sheet = _choose_sheet(book, path, options, notify)
            for number, cells in _with_merged_cells(_rows(sheet), sheet):
                # A workbook stores a repeated text once, and blank cells not at all.
                unpacked += sum(map(len, cells)) + CELL_BYTES * len(cells)
                check_expansion(str(path), packed, unpacked)
                yield number, cells
    except _DAMAGE as error:
        raise SanaError(
            f"{path} is not a readable xlsx workbook ({error}); save it again as xlsx or CSV, "
            "or unpack it if it is a zip archive."
        ) from None


def _choose_sheet(book: Any, path: Path, options: ReadOptions, notify: Notify) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if options.sheet is not None:
        if options.sheet in sheets:
            return sheets[options.sheet]
        raise SanaError(
            f"{path} has no sheet {quote(options.sheet)}; give --sheet one of {quote_all(sheets)}."
        )
    tops = {
        title: [cells for _, cells in islice(_rows(sheet), 100) if any(cells)]
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible"
    }
    filled = [title for title, rows in tops.items() if rows]
    if len(filled) < 2:
        return sheets[(filled or list(sheets))[0]]
    tables = [title for title in filled if named_header(tops[title], options) is not None]
    if len(tables) != 1:
        raise SanaError(f"{path} has several sheets; give --sheet one of {quote_all(filled)}.")
    notify(f"{path}: read the sheet {quote(tables[0])}; for another, give --sheet.")
    return sheets[tables[0]]


def _rows(sheet: Any) -> Iterator[GridRow]:
    sheet.reset_dimensions()  # Some writers record too small a size.
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > _LAST_ROW:
            raise ValueError(f"a sheet goes past row {_LAST_ROW:,}")
        yield number, [_shown(cell) for cell in cells]


def _with_merged_cells(rows: Iterator[GridRow], sheet: Any) -> Iterator[GridRow]:
    """A cell that is merged down several rows has its value in each of them."""
    with sheet._get_source() as stream:  # A read-only sheet has no `merged_cells`.
        bounds = [range_boundaries(found.decode()) for found in _MERGED.findall(stream.read())]
    waiting = sorted(((top, column, bottom) for column, top, _, bottom in bounds), reverse=True)
    above: dict[int, tuple[str, int]] = {}  # Each column's merged value, and its last row.
    for number, cells in rows:
        above = {column: merged for column, merged in above.items() if merged[1] >= number}
        for column, (value, _) in above.items():
            cells += [""] * (column - len(cells))
            cells[column - 1] = value
        while waiting and waiting[-1][0] <= number:
            _, column, bottom = waiting.pop()
            above[column] = "".join(cells[column - 1 : column]), bottom
        yield number, cells


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return str(value)
