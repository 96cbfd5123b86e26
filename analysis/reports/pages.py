"""Fills the templates in this folder. Every value is cleaned and escaped, but for our charts."""

import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from sana.core.errors import count
from sana.core.wording import confidence, percent, points, snippet


def _cleaned(value: object) -> object:
    return snippet(value) if isinstance(value, str) and not isinstance(value, Markup) else value


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    finalize=_cleaned,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "percent": percent,
    "confidence": confidence,
    "number": lambda value: f"{value:,}",
    "points": lambda value: points(value).replace("-", "−"),
    "counted": count,
    "snippet": snippet,
    # For a text that was cut from a longer one, perhaps inside a <br />.
    "fragment": lambda text: re.sub(r"(?i)^(/?b?r *)?/?>|</?(br? */?)?$", " ", text),
    # A sentence's quoted names, its `code`, and the words between them.
    "sentence_parts": re.compile(r'"[^"]*"|`[^`]*`|.[^"`]*').findall,
}


def render(template: str | Path, **values: Any) -> bytes:
    """`template` is a name in this folder, or an absolute path."""
    source = (Path(__file__).parent / template).read_text("utf-8")
    return _TEMPLATES.from_string(source).render(values).encode("utf-8", "replace")
