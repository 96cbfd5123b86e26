"""TF Serving's configuration files for a run."""

from pathlib import Path
from typing import Any

from sana.core import events
from sana.core.files import atomic_file
from sana.serving.model_info import MODEL_NAME, WARMUP_ROWS

MAX_REQUEST_ROWS = 1024
MAX_BATCH_ROWS = 64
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

_FILES = {
    "models.config": f"""model_config_list {{
  config {{
    name: "{MODEL_NAME}"
    base_path: "/models/{MODEL_NAME}"
    model_platform: "tensorflow"
    model_version_policy {{ latest {{ num_versions: 1 }} }}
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
    path, unedited = folder / "batching.config", [_batching(n).encode() for n in _QUEUE_SIZES]
    before = path.read_bytes() if path.exists() else None
    if before is None or (info["operations"] is not None and before in unedited):
        files[path.name] = _batching(_queue_rows(info))
        if before and before != files[path.name].encode():
            events.note(f"{path} has changed; restart any TF Serving that has read it.")
    for name, content in files.items():
        with atomic_file(folder / name) as stream:
            stream.write(content.encode())


def _queue_rows(info: dict[str, Any]) -> int:
    longest = _QUEUE_OPERATIONS / max(info["operations"] or 0, 1)
    usual = longest * (info["attended_words"] or _USUAL_WORDS) / _USUAL_WORDS
    rows = max(longest, min(usual, _USUAL_QUEUE_ROWS), _MIN_QUEUE_ROWS)
    return max(size for size in _QUEUE_SIZES if size <= rows)


def _batching(queue_rows: int) -> str:
    request = min(queue_rows // 2, MAX_REQUEST_ROWS)
    batch = min(max(queue_rows // 8, 1), MAX_BATCH_ROWS)
    return f"""max_batch_size {{ value: {request} }}
max_execution_batch_size {{ value: {batch} }}
enable_large_batch_splitting {{ value: true }}
batch_timeout_micros {{ value: 2000 }}
max_enqueued_batches {{ value: {queue_rows // batch} }}
num_batch_threads {{ value: 2 }}
"""
