"""Fills the templates in this folder. Every value is escaped, but for our own charts."""

from pathlib import Path
from typing import Any

import jinja2

from sana.core.errors import count

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "percent": lambda value, digits=1: f"{value:.{digits}%}",
    "number": lambda value: f"{value:,}",
    "points": lambda value: f"{round(100 * value, 1) + 0.0:+.1f}".replace("-", "−"),
    "counted": count,
}


def render(template: str, **values: Any) -> bytes:
    return _TEMPLATES.get_template(template).render(values).encode("utf-8", "replace")
