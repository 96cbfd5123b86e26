"""TF Serving's configuration files for a run."""

import re
from itertools import product
from pathlib import Path
from typing import Any

from sana.core import events
from sana.core.errors import SanaError
from sana.core.files import atomic_file
from sana.serving.model_info import MODEL_NAME, WARMUP_ROWS

MAX_REQUEST_ROWS = 1024
MAX_BATCH_ROWS = 64
# TF Serving fills a batch with texts of any length. Two such batches of the longest texts, with
# all the evidence that a row may have, must fit in the manifests' 4 GiB.
_SERVED_BATCH_ROWS = 16
MONITORING_PATH = "/monitoring/prometheus/metrics"
# Each signature has a queue, and all of them together must end within TF Serving's timeout of
# 30 s. This is one queue's part of 20 s on two slow cores.
SIGNATURES = 4
_QUEUE_OPERATIONS = 20 * 50e9 / SIGNATURES
# A queue that allowed for a transformer's longest texts would turn away a handful of sentences.
# So up to this many rows, it allows for texts of this many words.
_USUAL_QUEUE_ROWS, _USUAL_WORDS = 256, 100
# Warm-up goes through the batcher, and a model whose warm-up is refused is never loaded.
_MIN_QUEUE_ROWS = 2 * WARMUP_ROWS
_MAX_QUEUE_ROWS = 256 * MAX_BATCH_ROWS
_QUEUE_SIZES = [2**power for power in range(1, _MAX_QUEUE_ROWS.bit_length())]
_LATEST = "latest { num_versions: 1 }"
_HELD = re.compile(r"specific \{ versions: \d+ \}  # While the next is copied in\.\n   ")

_FILES = {
    "models.config": f"""model_config_list {{
  config {{
    name: "{MODEL_NAME}"
    base_path: "/models/{MODEL_NAME}"
    model_platform: "tensorflow"
    model_version_policy {{ {_LATEST} }}
  }}
}}
""",
    "monitoring.config": f"""prometheus_config {{
  enable: true
  path: "{MONITORING_PATH}"
}}
""",
}


def write_server_config(folder: Path, info: dict[str, Any]) -> None:
    """Writes the files for the model that `info` describes. One that a user has edited stays."""
    folder.mkdir(exist_ok=True)
    files = {name: content for name, content in _FILES.items() if not (folder / name).exists()}
    path = folder / "batching.config"
    before = path.read_bytes() if path.exists() else None
    sizes = product(_QUEUE_SIZES, (_SERVED_BATCH_ROWS, MAX_BATCH_ROWS))
    unedited = [_batching(*pair).encode() for pair in sizes]
    if before is None or (info["operations"] is not None and before in unedited):
        files[path.name] = _batching(_queue_rows(info))
        if before and before != files[path.name].encode():
            events.note(f"{path} has changed; restart any TF Serving that has read it.")
    elif (rows := re.search(rb"(?m)^\s*max_batch_size\D+(\d+)", before)) and int(
        rows[1]
    ) < WARMUP_ROWS:
        events.warn(
            f"TF Serving would refuse this version's warm-up; raise max_batch_size in {path} to "
            f"{WARMUP_ROWS} or more, and restart it."
        )
    for name, content in files.items():
        with atomic_file(folder / name) as stream:
            stream.write(content.encode())


def hold_to_version(folder: Path, version: int | None) -> None:
    """Makes `models.config` name one version, or with None the newest. An edited policy stays."""
    if not (path := folder / "models.config").exists():
        return
    before = path.read_text("utf-8")
    config = _HELD.sub(_LATEST, before)
    if version:
        held = f"specific {{ versions: {version} }}  # While the next is copied in.\n   "
        config = config.replace(_LATEST, held) if config.count("base_path") == 1 else config
    if config != before:
        with atomic_file(path) as stream:
            stream.write(config.encode())


def configured_versions(folder: Path, versions: list[int]) -> list[int]:
    """Returns those of `versions` that `models.config` serves or gives a label."""
    from google.protobuf import text_format
    from tensorflow_serving.config.model_server_config_pb2 import ModelServerConfig

    if not (path := folder / "models.config").exists():
        return []
    try:
        config = text_format.Parse(path.read_bytes(), ModelServerConfig())
    except (text_format.ParseError, UnicodeDecodeError) as error:
        raise SanaError(
            f"{path} cannot be read ({error}), so the served versions are unknown; mend it, or "
            "give --force."
        ) from None
    named = set[int]()
    for model in config.model_config_list.config:
        policy = model.model_version_policy
        newest = len(versions) if policy.HasField("all") else policy.latest.num_versions
        named.update(policy.specific.versions, model.version_labels.values())
        named.update(versions[::-1][:newest])
    return [version for version in versions if version in named]


def _queue_rows(info: dict[str, Any]) -> int:
    longest = _QUEUE_OPERATIONS / max(info["operations"] or 0, 1)
    usual = longest * (info["attended_words"] or _USUAL_WORDS) / _USUAL_WORDS
    rows = max(longest, min(usual, _USUAL_QUEUE_ROWS), _MIN_QUEUE_ROWS)
    return max(size for size in _QUEUE_SIZES if size <= rows)


def _batching(queue_rows: int, batch_rows: int = _SERVED_BATCH_ROWS) -> str:
    request = min(queue_rows // 2, MAX_REQUEST_ROWS)
    batch = min(max(queue_rows // 8, 1), batch_rows)
    return f"""max_batch_size {{ value: {request} }}
max_execution_batch_size {{ value: {batch} }}
enable_large_batch_splitting {{ value: true }}
batch_timeout_micros {{ value: 2000 }}
max_enqueued_batches {{ value: {queue_rows // batch} }}
num_batch_threads {{ value: 2 }}
"""
