"""Adapts a fitted model, and writes a model's folder for the later steps."""

from pathlib import Path
from typing import Any

from sana.core.config import Config, ExportSettings
from sana.serving.export.saved_model import export_model
from sana.training.classification.thresholds import with_thresholds
from sana.training.controls import with_controls
from sana.training.fitted import Fitted, History
from sana.training.path import Annotated, adapt
from sana.training.workspace import Workspace

# The SavedModels in a model's folder. TFX's stock steps look for the first by this name.
EXPORT, GPU_EXPORT = "Format-Serving", "Format-Serving-GPU"


def adapt_model(
    annotated: Annotated, first: Fitted, config: Config, workspace: Workspace
) -> Fitted:
    """Runs the rounds of adaptation, trains the controls and sets the job's thresholds."""
    adapted = with_controls(annotated, adapt(annotated, first, config, workspace), config, first)
    return with_thresholds(adapted, annotated.rows, config.export)


def write_model_folder(folder: Path, fitted: Fitted, settings: ExportSettings) -> None:
    """Writes the SavedModel, and beside it what later steps go on from."""
    export_model(fitted.model, folder / EXPORT, settings)
    if settings.cudnn:
        export_model(fitted.model, folder / GPU_EXPORT, settings, cudnn=True)
    fitted.write(folder)


def rounds_report(history: History, config: Config) -> dict[str, Any]:
    return history.report() | {"config": history.applied_to(config).model_dump()}
