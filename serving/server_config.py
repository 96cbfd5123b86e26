"""TF Serving's configuration files for a run."""

from pathlib import Path
from typing import Any

from sana.core.files import atomic_file
from sana.serving.model_info import MODEL_NAME

MAX_REQUEST_ROWS = 1024
MAX_BATCH_ROWS = 64
MONITORING_PATH = "/monitoring/prometheus/metrics"
# A full queue must end within TF Serving's timeout of 30 s. This is 20 s of two slow cores.
_QUEUE_OPERATIONS = 20 * 50e9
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
    operations = info["operations"]
    if not path.exists() or (operations is not None and path.read_bytes() in unedited):
        rows = _QUEUE_OPERATIONS / max(operations or 0, 1)
        files[path.name] = _batching(max(n for n in _QUEUE_SIZES if n <= max(rows, 2)))
    for name, content in files.items():
        with atomic_file(folder / name) as stream:
            stream.write(content.encode())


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
