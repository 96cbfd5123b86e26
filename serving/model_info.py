"""What an exported model says about itself, in `assets.extra`, which TF Serving leaves alone."""

from pathlib import Path
from typing import Any

from sana.core.config import FORMAT_VERSION
from sana.core.files import read_versioned_json
from sana.core.migrations import upgrade_model_info

MODEL_NAME = "sana"
INFO_FILE = "assets.extra/sana.json"
VOCABULARY_FILE = "assets.extra/vocabulary.txt"
WARMUP_FILE = "assets.extra/tf_serving_warmup_requests"
WARMUP_ROWS = 8  # In the largest warm-up request, of every format.
# TF Serving puts strangers in one batch, so there a text's evidence ends at this many numbers.
SERVED_EVIDENCE_NUMBERS = 200_000
# Elsewhere it is whole or refused. Each word has one for every class asked for.
MAX_CONTRIBUTIONS = 10_000_000
TOO_MUCH_EVIDENCE = (
    f"The evidence would hold over {MAX_CONTRIBUTIONS:,} values, one for each word and class; "
    "send shorter or fewer texts, or do not ask for every class."
)


def read_info(model: Path) -> dict[str, Any]:
    return upgrade_model_info(read_versioned_json(model / INFO_FILE, FORMAT_VERSION))


def has_pairs(info: dict[str, Any]) -> bool:
    return info.get("task") == "seq2seq"


def read_vocabulary(model: Path) -> list[str]:
    return (model / VOCABULARY_FILE).read_bytes().decode().split("\n")
