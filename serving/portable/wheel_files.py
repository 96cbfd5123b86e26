"""Puts the runtime's source beside a model's parts, and zips them as a wheel."""

import keyword
import re
import sys
from email.message import Message
from importlib import metadata
from pathlib import Path

from wheel.wheelfile import WheelFile

from sana.core.errors import BadInputError, quote
from sana.serving.portable.runtime.parts import Facts

_SOURCES = Path(__file__).parents[2]
_ENTRY = "serving/portable/runtime/entry.py"
_OUR_IMPORT = re.compile(r"(?m)^( *from )sana\.([\w.]+)(?= import (\w*))")
_TAG = "py3-none-any"
_NAME = re.compile(r"[A-Za-z](?:\w{0,62}[A-Za-z0-9])?", re.ASCII)
# What a wheel needs, with what those need in turn, and what it would be installed beside.
_TAKEN = {"numpy", "re2", "google_re2", "onnxruntime", "sentencepiece", "google", "protobuf"}
_TAKEN |= {"flatbuffers", "packaging", "sympy", "mpmath", "coloredlogs", "humanfriendly"}
_TAKEN |= {"sana", "sana_text", "tensorflow", "pip", "setuptools", "wheel"}


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name) or keyword.iskeyword(name):
        raise BadInputError(
            f"Python could not import a package named {quote(name)}; give a name such as "
            "ticket_router: up to 64 letters, digits and inner underscores, led by a letter."
        )
    if re.sub("_+", "_", name.lower()) in _TAKEN | sys.stdlib_module_names:
        raise BadInputError(
            f"The name {quote(name)} belongs to a module that the wheel would clash with; give "
            f"another, such as {name}_model."
        )


def copy_runtime(package: Path) -> None:
    """Copies in the runtime, and every module of ours that it imports, under the package's name."""
    waiting, done = [_ENTRY], set()
    while waiting:
        if (file := waiting.pop()) in done:
            continue
        done.add(file)
        source = (_SOURCES / file).read_text("utf-8")
        for _, module, name in _OUR_IMPORT.findall(source):
            path = module.replace(".", "/")
            waiting.append(f"{path}/{name}.py" if (_SOURCES / path).is_dir() else f"{path}.py")
        target = Path("__init__.py" if file == _ENTRY else file)
        (package / target).parent.mkdir(parents=True, exist_ok=True)
        for folder in target.parents:
            (package / folder / "__init__.py").touch()
        (package / target).write_text(_OUR_IMPORT.sub(rf"\1{package.name}.\2", source), "utf-8")
    (package / "py.typed").touch()


def requirements(facts: Facts) -> list[str]:
    wanted = {
        "numpy>=1.24": True,
        "google-re2>=1.1": True,
        "onnxruntime>=1.20": "transformer" in facts,
        # Later ones break ties unlike TensorFlow's, as between the cuts of "....".
        "sentencepiece>=0.2,<0.2.2": facts["tokenizer"]["kind"] != "wordpiece",
    }
    return [requirement for requirement, is_needed in wanted.items() if is_needed]


def write_wheel(package: Path, version: str, facts: Facts, folder: Path) -> Path:
    """Zips `package`, which must be alone in its folder, into `folder`."""
    stem = f"{re.sub('_+', '_', package.name.lower())}-{version}"
    (described := package.with_name(f"{stem}.dist-info")).mkdir()
    about = [("Metadata-Version", "2.1"), ("Name", package.name), ("Version", version)]
    about += [("Summary", "A text classifier that shows the words behind each answer")]
    about += [("Requires-Python", ">=3.10")]
    about += [("Requires-Dist", requirement) for requirement in requirements(facts)]
    _write_fields(described / "METADATA", about)
    made = [("Wheel-Version", "1.0"), ("Generator", f"sana ({metadata.version('sana-text')})")]
    _write_fields(described / "WHEEL", [*made, ("Root-Is-Purelib", "true"), ("Tag", _TAG)])
    with WheelFile(path := folder / f"{stem}-{_TAG}.whl", "w") as wheel:
        wheel.write_files(str(package.parent))
    return path


def _write_fields(path: Path, fields: list[tuple[str, str]]) -> None:
    message = Message()
    for name, value in fields:
        message[name] = value
    path.write_bytes(message.as_bytes())
