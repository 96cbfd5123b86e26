"""One call to an `explain` signature, over REST or gRPC."""

from typing import Any

import requests

from sana.core.errors import printable


class TransportError(Exception):
    def __init__(self, message: str, temporary: bool):
        super().__init__(printable(message)[:300].rstrip(". "))
        self.temporary = temporary


class RestTransport:
    def __init__(self, model_url: str, timeout: float):
        self._url, self._timeout = f"{model_url}:predict", timeout
        self._session = requests.Session()

    def explain(self, signature: str, texts: list[bytes]) -> Any:
        body = {"signature_name": signature, "inputs": [text.decode() for text in texts]}
        try:
            response = self._session.post(self._url, json=body, timeout=self._timeout)
        except requests.Timeout:
            raise TransportError(f"no answer within {self._timeout:g} s", temporary=True) from None
        except requests.RequestException as error:
            raise TransportError(
                f"no connection ({type(error).__name__})", temporary=True
            ) from None
        try:
            reply = dict(response.json())
        except (ValueError, TypeError):
            reply = {}
        if not response.ok:
            message = f"HTTP {response.status_code}, {reply.get('error', response.reason)}"
            raise TransportError(message, temporary=response.status_code in (429, 502, 503, 504))
        return reply.get("outputs")

    def close(self) -> None:
        self._session.close()


class GrpcTransport:
    """The official stubs import TensorFlow, so REST users are spared these imports."""

    def __init__(self, target: str, model: str, secure: bool, timeout: float):
        import grpc
        from tensorflow_serving.apis import prediction_service_pb2_grpc

        options = [
            ("grpc.max_receive_message_length", -1),
            ("grpc.initial_reconnect_backoff_ms", 200),
        ]
        if secure:
            self._channel = grpc.secure_channel(target, grpc.ssl_channel_credentials(), options)
        else:
            self._channel = grpc.insecure_channel(target, options)
        self._stub = prediction_service_pb2_grpc.PredictionServiceStub(self._channel)
        self._model, self._timeout = model, timeout

    def explain(self, signature: str, texts: list[bytes]) -> Any:
        import grpc
        import tensorflow as tf
        from tensorflow_serving.apis import predict_pb2

        request = predict_pb2.PredictRequest()
        request.model_spec.name, request.model_spec.signature_name = self._model, signature
        tensor = request.inputs["text"]
        tensor.dtype = tf.string.as_datatype_enum
        tensor.tensor_shape.dim.add(size=len(texts))
        tensor.string_val.extend(texts)
        try:
            response = self._stub.Predict(request, timeout=self._timeout)
        except grpc.RpcError as error:
            code = error.code().name
            temporary = code in ("UNAVAILABLE", "DEADLINE_EXCEEDED", "RESOURCE_EXHAUSTED")
            raise TransportError(f"{code}, {error.details()}", temporary) from None
        return {name: tf.make_ndarray(tensor) for name, tensor in response.outputs.items()}

    def close(self) -> None:
        self._channel.close()
