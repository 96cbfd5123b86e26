"""Holds a run's newest version, and swaps in a newer one once it is warm."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
from grpc import StatusCode
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    get_model_status_pb2,
    model_pb2,
    prediction_log_pb2,
)

from sana.core import events
from sana.core.errors import SanaError, quote
from sana.core.run_folder import RunFolder
from sana.serving.model_info import MODEL_NAME, TOO_MUCH_EVIDENCE, WARMUP_FILE, read_info
from sana.serving.runtime.predictor import load_saved_model
from sana.serving.runtime.tables import free_orphaned_tables, free_tables_after
from sana.serving.server.errors import RequestError

DEFAULT_SIGNATURE = "serving_default"
_POLL_SECONDS = 1
_RETRY_POLLS = 60
_Status = get_model_status_pb2.ModelVersionStatus


class ServedModel:
    def __init__(self, folder: Path, version: int):
        self.info, self.version = read_info(folder), version
        self._model = load_saved_model(folder)
        self.tables = free_tables_after(self, self._model)
        saved = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
        self.signatures = get_model_metadata_pb2.SignatureDefMap(
            signature_def=saved.meta_graphs[0].signature_def
        )
        for record in tf.data.TFRecordDataset(str(folder / WARMUP_FILE)).as_numpy_iterator():
            request = prediction_log_pb2.PredictionLog.FromString(record).predict_log.request
            (values,) = request.inputs.values()
            self.run(request.model_spec.signature_name, values.string_val)

    def input_name(self, signature: str) -> str:
        if signature not in self._model.signatures:
            raise RequestError(
                f"Serving signature key {quote(signature)} not found.",
                StatusCode.FAILED_PRECONDITION,
            )
        return next(iter(self.signatures.signature_def[signature].inputs))

    def run(self, signature: str, values: Sequence[bytes]) -> dict[str, np.ndarray]:
        inputs = {self.input_name(signature): tf.constant(list(values), tf.string)}
        try:
            outputs = self._model.signatures[signature](**inputs)
        except tf.errors.InvalidArgumentError as error:
            if TOO_MUCH_EVIDENCE in error.message:
                raise RequestError(TOO_MUCH_EVIDENCE) from None
            lines = [line for line in error.message.splitlines() if "parse" in line.lower()]
            raise RequestError(f"The model refused the input. {' '.join(lines)[-300:]}") from None
        return {name: tensor.numpy() for name, tensor in outputs.items()}


class ModelStore:
    """A request keeps the model that it was given, so a swap drops none."""

    def __init__(self, run: RunFolder):
        self._run = run
        version = run.latest()
        self._current = ServedModel(run.model(version), version)
        self._states = {version: _Status.AVAILABLE}

    def watch(self, stop: threading.Event) -> None:
        failed, polls = None, 0
        while not stop.wait(_POLL_SECONDS):
            polls += 1
            free_orphaned_tables()
            try:
                version = max(self._run.versions(), default=self._current.version)
            except OSError:
                continue
            if version == self._current.version or (version == failed and polls < _RETRY_POLLS):
                continue
            try:
                loaded = ServedModel(self._run.model(version), version)
            except (SanaError, RequestError, OSError, tf.errors.OpError) as error:
                failed, polls = version, 0
                events.warn(f"Still serving version {self._current.version}: {error}")
                continue
            previous, self._current = self._current.version, loaded
            self._states = self._states | {previous: _Status.END, version: _Status.AVAILABLE}
            events.note(f"Serving version {version}.")

    def find(self, spec: model_pb2.ModelSpec) -> ServedModel:
        model = self._current
        if not spec.name:
            raise RequestError("Missing model name in request.")
        if spec.name == MODEL_NAME and spec.HasField("version_label"):
            raise RequestError(f"Unrecognized servable version label: {quote(spec.version_label)}")
        if spec.name != MODEL_NAME or (
            spec.HasField("version") and spec.version.value != model.version
        ):
            raise _not_found(spec)
        return model

    def status(self, spec: model_pb2.ModelSpec) -> get_model_status_pb2.GetModelStatusResponse:
        if not spec.name:
            raise RequestError("Missing model name in request.")
        response = get_model_status_pb2.GetModelStatusResponse()
        for version, state in sorted(self._states.items(), reverse=True):
            if not spec.HasField("version") or spec.version.value == version:
                response.model_version_status.add(version=version, state=state).status.SetInParent()
        if spec.name != MODEL_NAME or not response.model_version_status:
            raise _not_found(spec)
        return response


def _not_found(spec: model_pb2.ModelSpec) -> RequestError:
    which = f"Specific({spec.name}, {spec.version.value})" if spec.HasField("version") else None
    return RequestError(
        f"Servable not found for request: {which or f'Latest({spec.name})'}", StatusCode.NOT_FOUND
    )
