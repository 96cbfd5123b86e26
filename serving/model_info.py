"""What an exported model says about itself, in `assets.extra`, which TF Serving leaves alone."""

from pathlib import Path
from typing import Any

from sana.core.files import read_versioned_json

FORMAT_VERSION = 1
MODEL_NAME = "sana"
INFO_FILE = "assets.extra/sana.json"
VOCABULARY_FILE = "assets.extra/vocabulary.txt"
WARMUP_FILE = "assets.extra/tf_serving_warmup_requests"


def read_info(model: Path) -> dict[str, Any]:
    info = read_versioned_json(model / INFO_FILE, FORMAT_VERSION)
    info.setdefault("costly", info["encoder"] == "bert")  # Earlier exports do not say.
    return info


def has_pairs(info: dict[str, Any]) -> bool:
    return info.get("task") == "seq2seq"


def read_vocabulary(model: Path) -> list[str]:
    return (model / VOCABULARY_FILE).read_bytes().decode().split("\n")
