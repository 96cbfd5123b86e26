"""The gRPC services, on the official stubs."""

import asyncio
import concurrent.futures
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import grpc
import numpy as np
import tensorflow as tf
from tensorflow.core.framework import tensor_pb2
from tensorflow_serving.apis import (
    get_model_metadata_pb2,
    get_model_status_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)

from sana.core.errors import quote_all
from sana.serving.server.batcher import DEADLINE_SECONDS, MAX_REQUEST_BYTES, MAX_WAITING, Batcher
from sana.serving.server.errors import RequestError
from sana.serving.server.model_store import DEFAULT_SIGNATURE, ModelStore


def make_server(store: ModelStore, batcher: Batcher) -> grpc.Server:
    # By default gRPC shares a port that is in use, and two servers would split its requests.
    options = [("grpc.max_receive_message_length", MAX_REQUEST_BYTES), ("grpc.so_reuseport", 0)]
    # With a thread for each call, calls wait in the batcher, which is fair, and not in the pool.
    pool = concurrent.futures.ThreadPoolExecutor(MAX_WAITING)
    server = grpc.server(pool, None, [_UploadDeadline()], options, MAX_WAITING)
    service = _Service(store, batcher)
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(service, server)
    model_service_pb2_grpc.add_ModelServiceServicer_to_server(service, server)
    return server


class _UploadDeadline(grpc.ServerInterceptor):
    """Cancels a call whose request stalls. Only a streaming handler starts before it has come."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()

    def intercept_service(self, continuation: Callable, details: grpc.HandlerCallDetails) -> Any:
        if not (handler := continuation(details)):
            return None

        def handle(requests: Iterator, context: grpc.ServicerContext) -> Any:
            timer = asyncio.run_coroutine_threadsafe(_cancel_later(context), self._loop)
            try:
                request = next(requests, None)
            finally:
                timer.cancel()
            if request is None:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, "The call held no request.")
            return handler.unary_unary(request, context)

        coding = handler.request_deserializer, handler.response_serializer
        return grpc.stream_unary_rpc_method_handler(handle, *coding)


async def _cancel_later(context: grpc.ServicerContext) -> None:
    await asyncio.sleep(DEADLINE_SECONDS)
    context.cancel()


class _Service(
    prediction_service_pb2_grpc.PredictionServiceServicer,
    model_service_pb2_grpc.ModelServiceServicer,
):
    def __init__(self, store: ModelStore, batcher: Batcher):
        self._store, self._batcher = store, batcher

    def Predict(
        self, request: predict_pb2.PredictRequest, context: grpc.ServicerContext
    ) -> predict_pb2.PredictResponse:
        with _reporting(context):
            model = self._store.find(request.model_spec)
            signature = request.model_spec.signature_name or DEFAULT_SIGNATURE
            values = _strings(request, model.input_name(signature))
            known = model.signatures.signature_def[signature].outputs
            wanted = list(request.output_filter or known)
            if not set(wanted) <= set(known) or len(set(wanted)) < len(wanted):
                raise RequestError(
                    f"output_filter must name, once each, any of {quote_all(known)}."
                )
            host = context.peer().rpartition(":")[0]
            answer = self._batcher.submit(host, model, signature, values)
            if not context.add_callback(answer.cancel):  # The call has ended already.
                answer.cancel()
            outputs = answer.result(DEADLINE_SECONDS)
        response = predict_pb2.PredictResponse()
        response.model_spec.name = request.model_spec.name
        response.model_spec.signature_name = signature
        response.model_spec.version.value = model.version
        for name in wanted:
            response.outputs[name].CopyFrom(_tensor(outputs[name], known[name].dtype))
        return response

    def GetModelMetadata(
        self, request: get_model_metadata_pb2.GetModelMetadataRequest, context: grpc.ServicerContext
    ) -> get_model_metadata_pb2.GetModelMetadataResponse:
        with _reporting(context):
            if set(request.metadata_field) != {"signature_def"}:
                raise RequestError('metadata_field must be "signature_def".')
            model = self._store.find(request.model_spec)
        response = get_model_metadata_pb2.GetModelMetadataResponse()
        response.model_spec.name = request.model_spec.name
        response.model_spec.version.value = model.version
        response.metadata["signature_def"].Pack(model.signatures)
        return response

    def GetModelStatus(
        self, request: get_model_status_pb2.GetModelStatusRequest, context: grpc.ServicerContext
    ) -> get_model_status_pb2.GetModelStatusResponse:
        with _reporting(context):
            return self._store.status(request.model_spec)


@contextmanager
def _reporting(context: grpc.ServicerContext) -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        context.abort(error.code, str(error))
    except (concurrent.futures.TimeoutError, concurrent.futures.CancelledError):
        context.abort(grpc.StatusCode.DEADLINE_EXCEEDED, "Timed out waiting for the model.")


def _strings(request: predict_pb2.PredictRequest, name: str) -> list[bytes]:
    if list(request.inputs) != [name]:
        raise RequestError(f'The signature takes the one input "{name}".')
    tensor = request.inputs[name]
    shape = [dimension.size for dimension in tensor.tensor_shape.dim]
    if tensor.dtype != tf.string.as_datatype_enum or shape != [len(tensor.string_val)]:
        raise RequestError(f'The input "{name}" must be a vector of strings.')
    return list(tensor.string_val)


def _tensor(values: np.ndarray, dtype: int) -> tensor_pb2.TensorProto:
    """TF Serving fills the typed fields, which its clients read, and not `tensor_content`."""
    shape = tf.TensorShape(values.shape).as_proto()
    field = {"O": "string_val", "f": "float_val", "b": "bool_val"}[values.dtype.kind]
    return tensor_pb2.TensorProto(
        dtype=dtype, tensor_shape=shape, **{field: values.ravel().tolist()}
    )
