"""Reads a word list from JSON, JSON Lines or YAML, spaCy's patterns among them.

A document holds only text, lists and dicts, so that the entries `no`, `null` and `007` stay so.
"""

import json
import re
from collections.abc import Iterable
from itertools import islice, product
from pathlib import Path
from typing import Any

import yaml

from sana.core.errors import SanaError, quote
from sana.corpus.lexicons.list_cells import holds_amounts, is_weight, read_weight, role_of
from sana.corpus.lexicons.list_columns import DESCRIPTION, ColumnReader
from sana.corpus.lexicons.list_expressions import cut_entries
from sana.corpus.lexicons.list_flags import is_always
from sana.corpus.lexicons.list_tables import table_entries
from sana.corpus.lexicons.patterns import as_plain
from sana.corpus.lexicons.word_list import Entry
from sana.corpus.reading.json_records import json_values
from sana.corpus.reading.source import extension

SUFFIXES = (".json", ".jsonl", ".yaml", ".yml")
_JSON_START = re.compile(r"""\{\s*["']|\[\s*["'{]|\[\s*\[""")
_YAML_LINE = re.compile(r"\s.*|- +\S.*|\w[^:,;|\t]*:( .*)?")
_WRAPPERS = {"lexicon", "categories", "classes", "data"}
_SPACY_TEXTS = {"lower", "text", "orth", "norm", "lemma"}
_MAX_PATTERN_PHRASES = 1000


def parse_document(lines: list[str], path: Path) -> Any:
    """Returns None if the lines are neither JSON nor YAML."""
    text, kind = "\n".join(lines), extension(path)
    content = [line.rstrip() for line in lines if not re.match(r"#|---|\s*$", line)]
    is_yaml = all(map(_YAML_LINE.fullmatch, content)) and not all(c.endswith(":") for c in content)
    if kind in (".json", ".jsonl") or _JSON_START.match(text.lstrip()):
        decoder = json.JSONDecoder(
            object_pairs_hook=lambda pairs: _mapping(pairs, path), parse_int=str, parse_float=str
        )
        values = list(json_values(text, str(path), decoder))
        return _as_text(values[0] if len(values) == 1 else values)
    if kind in SUFFIXES or (is_yaml and content[1:] and not content[0][0].isspace()):
        return _yaml(text, path)
    return None


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {_as_text(key): _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    # JSON can spell half of a surrogate pair, which no file can hold.
    return "" if value is None else str(value).strip().encode("utf-8", "replace").decode()


def _yaml(text: str, path: Path) -> Any:
    class Loader(yaml.BaseLoader):
        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            return _mapping(self.construct_pairs(node, deep=True), path)

    if tag := re.search(r"(?m)^[ \t]*- +(#\w+)", text):
        raise SanaError(
            f"{path}: YAML takes {tag[1]} for a comment; put quotation marks around it."
        )
    try:
        # A few aliases can stand for more entries than memory holds.
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            raise SanaError(f"{path} uses a YAML alias; write its entries out.")
        return _as_text(yaml.load(text, Loader))
    except RecursionError:
        raise _too_deep(path) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        raise SanaError(
            f"{path}{f' line {mark.line + 1}' if mark else ''} is not valid YAML "
            f"({quote(getattr(error, 'problem', error), 100)}); correct it, or put quotation marks "
            "around an entry that holds punctuation."
        ) from None


def _mapping(pairs: Iterable[tuple[Any, Any]], path: Path) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if not isinstance(key, str):
            raise _too_deep(path)
        if found.setdefault(key, value) != value:
            raise SanaError(f"{path} gives {quote(key)} two values; keep one.")
    return found


def document_entries(document: Any, reader: ColumnReader) -> list[Entry]:
    if isinstance(document, str):
        return [Entry(line) for line in document.splitlines() if line]
    if isinstance(document, list):
        return _from_list(document, reader)
    roles = {role_of(key, loosely=True) for key in document}
    nested = [key for key, value in document.items() if not isinstance(value, str)]
    words = [value for key, value in document.items() if role_of(key, loosely=True) == "entry"]
    is_weighted = _has_weights_only(document) and all(map(is_weight, words))  # {"word": 0.5}
    if words and roles & {"category", "weight"} and not is_weighted:
        if len(nested) == len(document):  # Columns, which would pass for categories.
            raise _too_deep(reader.path)
        return _from_records([document], reader)
    if "entry" in roles and any(map(is_always, document.keys() - nested)) and nested:
        return _from_records([document], reader)  # As in {"words": [...], "always": true}.
    if len(nested) == 1 and (role_of(nested[0]) == "entry" or nested[0].casefold() in _WRAPPERS):
        return document_entries(document[nested[0]], reader)
    return _from_mapping(document, reader)


def _from_list(items: list, reader: ColumnReader) -> list[Entry]:
    if _is_flat(items):
        return [Entry(item) for item in items if item]
    if all(map(_is_flat, items)):
        return table_entries(reader, list(enumerate(items, 1)))
    records = [item for item in items if isinstance(item, dict)]
    if keys := [key for item in records[:1] for key in item if role_of(key, True) == "entry"]:
        items = [{keys[0]: item} if isinstance(item, str) else item for item in items]
    if not all(isinstance(item, dict) for item in items):
        raise _too_deep(reader.path)
    if all("entry" in (role_of(key, loosely=True) for key in item) for item in items):
        return _from_records(items, reader)
    pairs = (pair for item in items for pair in item.items())  # As in YAML's "- good: 0.5".
    return _from_mapping(_mapping(pairs, reader.path), reader)


def _from_records(records: list[dict], reader: ColumnReader) -> list[Entry]:
    """A record with a list of entries, or of categories, gives a row for each."""
    header = list(dict.fromkeys(key for record in records[:1000] for key in record))[:5000]
    header += {key for record in records for key in record if is_always(key)} - set(header)
    rows = []
    for number, record in enumerate(records, 1):
        cells = []
        for key in header:
            value, role = record.get(key, ""), role_of(key, loosely=True)
            if isinstance(value, str) or role not in ("entry", "category"):
                cells.append([value if isinstance(value, str) else ""])
            elif _is_flat(value):
                cells.append(value or [""])
            elif role == "entry" and isinstance(value, list):
                cells.append(_spacy_phrases(value, f"{reader.path} item {number}"))
            else:
                raise _too_deep(reader.path)
        rows += [(number, list(row)) for row in islice(product(*cells), 1_000_000)]
    return reader.under_header(header, rows)


def _from_mapping(document: dict, reader: ColumnReader) -> list[Entry]:
    """The keys may be entries or categories, and the values the other or weights."""
    if _has_weights_only(document):
        return table_entries(reader, list(enumerate(map(list, document.items()), 1)))
    triples: list[tuple[str, str, float]] = []
    binding: set[tuple[str, str]] = set()
    for key, value in document.items():
        if isinstance(value, str):
            triples += [(key, part, 1.0) for part in cut_entries(value, ",")]
        elif isinstance(value, dict) and _has_weights_only(value):
            where = f"{reader.path}, under {quote(key)}"
            triples += [(key, name, read_weight(cell, where)) for name, cell in value.items()]
        elif isinstance(value, list) or "entry" in map(role_of, value):
            inner = document_entries(value, reader)
            if any(entry.category for entry in inner):
                raise _too_deep(reader.path)
            triples += [(key, entry.text, entry.weight) for entry in inner]
            binding |= {(key, entry.text) for entry in inner if entry.always}
            if isinstance(value, dict) and (line := value.get(DESCRIPTION)):
                reader.descriptions.add((key, str(line)))
        else:
            raise _too_deep(reader.path)
    keys, values = [key for key, _, _ in triples], [value for _, value, _ in triples]
    is_one_to_one = _is_flat([*document.values()]) and len(keys) == len(document)
    is_by_word = is_one_to_one or reader.name_classes(values) or len({*values}) < len({*keys})
    if is_by_word and not binding and not reader.name_classes(keys):
        reader.note("took the keys for entries, and their values for categories.")
        return [Entry(*triple) for triple in triples if triple[0]]
    return [Entry(text, key, weight, (key, text) in binding) for key, text, weight in triples]


def _spacy_phrases(tokens: list, place: str) -> list[str]:
    choices = []
    for token in tokens:
        given = {k.casefold(): v for k, v in token.items()} if isinstance(token, dict) else {}
        operator = given.pop("op", "1")
        options: Any = None
        if given.keys() == {"is_punct"} and operator in ("?", "*"):
            continue  # A hyphen may stand between any two words.
        if len(given) == 1 and given.keys() <= _SPACY_TEXTS and operator in ("1", "?"):
            (value,) = given.values()
            is_set = isinstance(value, dict) and [key.casefold() for key in value] == ["in"]
            options = next(iter(value.values())) if is_set else [value]
        if not _is_flat(options):
            raise SanaError(
                f"{place}: the token {quote(json.dumps(token, ensure_ascii=False))} is a rule, and "
                "a list holds only words; give its words with LOWER and IN, or remove the pattern."
            )
        choices.append([*options, *[""] * (operator == "?")])
    phrases = list(islice(product(*choices), _MAX_PATTERN_PHRASES + 1))
    if len(phrases) > _MAX_PATTERN_PHRASES:
        raise SanaError(f"{place} stands for over {_MAX_PATTERN_PHRASES:,} phrases; split it up.")
    # spaCy cuts "don't" and "it's" in two.
    joined = (" ".join(filter(None, words)) for words in phrases)
    return [as_plain(re.sub(r"(?i) (?=n['’]t\b|['’]\w)", "", phrase)) for phrase in joined]


def _is_flat(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _has_weights_only(mapping: dict) -> bool:
    cells = [*mapping.values()]
    return _is_flat(cells) and holds_amounts(cells) and any(map(is_weight, cells))


def _too_deep(path: Path) -> SanaError:
    return SanaError(
        f"{path} is nested in a way that no word list is; write {{class: [words]}}, "
        '{word: weight}, or records with "word" and "category".'
    )
