"""TF Serving's configuration files for a run."""

from pathlib import Path

from sana.core.files import atomic_file
from sana.serving.model_info import MODEL_NAME

MAX_REQUEST_ROWS = 1024
MAX_BATCH_ROWS = 64
MONITORING_PATH = "/monitoring/prometheus/metrics"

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
    "batching.config": f"""max_batch_size {{ value: {MAX_REQUEST_ROWS} }}
max_execution_batch_size {{ value: {MAX_BATCH_ROWS} }}
enable_large_batch_splitting {{ value: true }}
batch_timeout_micros {{ value: 2000 }}
max_enqueued_batches {{ value: 256 }}
num_batch_threads {{ value: 2 }}
""",
    "monitoring.config": f"""prometheus_config {{
  enable: true
  path: "{MONITORING_PATH}"
}}
""",
}


def write_server_config(folder: Path) -> None:
    """Writes the files that are missing, so that a user's edits stay."""
    folder.mkdir(exist_ok=True)
    for name, content in _FILES.items():
        if not (folder / name).exists():
            with atomic_file(folder / name) as stream:
                stream.write(content.encode())
