"""Starts the real TF Serving on a run."""

from sana.core.run_folder import RunFolder
from sana.serving.model_info import MODEL_NAME

PROGRAM = "tensorflow_model_server"


def model_server_arguments(run: RunFolder, rest_port: int, grpc_port: int) -> list[str]:
    deploy = run.deploy.resolve()
    arguments = [
        f"--port={grpc_port}",
        f"--rest_api_port={rest_port}",
        f"--model_name={MODEL_NAME}",
        f"--model_base_path={run.serving.resolve()}",
    ]
    if (deploy / "batching.config").exists():
        arguments += ["--enable_batching", f"--batching_parameters_file={deploy}/batching.config"]
    if (deploy / "monitoring.config").exists():
        arguments.append(f"--monitoring_config_file={deploy}/monitoring.config")
    return arguments
