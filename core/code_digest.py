"""Digests of our own source. TFX's cache does not look at imported code."""

import ast
import functools
from pathlib import Path

from sana.core.encoders import ENCODERS
from sana.core.files import digest

_PACKAGE = Path(__file__).parent.parent


def code_digest(module: str) -> str:
    """Digests a module and every module of ours that it imports, directly or not."""
    sources: dict[str, bytes] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in sources:
            sources[name], imported = _read(name)
            pending += imported
    return digest(*(sources[name] for name in sorted(sources)))


@functools.cache
def _read(module: str) -> tuple[bytes, list[str]]:
    source = _path(module).read_bytes()
    # A package's pages are code too.
    pages = [page.read_bytes() for page in sorted(_path(module).parent.glob("*.html"))]
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    if module == "sana.models.encoders.encoder":  # It imports them by name.
        names += [path.partition(":")[0] for path in ENCODERS.values()]
    ours = [name for name in names if name.startswith("sana.") and _path(name).is_file()]
    return b"".join([source, *pages]), ours


def _path(module: str) -> Path:
    return _PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py")
