"""TF Serving's JSON, in row and columnar form, for signatures with one string input."""

import base64
import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from google.protobuf import json_format
from google.protobuf.message import Message

from sana.core.errors import quote
from sana.serving.server.errors import RequestError
from sana.serving.server.model_store import DEFAULT_SIGNATURE, ServedModel

_ENCODER = json.JSONEncoder(default=bytes.decode)


def parse_request(body: bytes, model: ServedModel) -> tuple[str, list[bytes], bool]:
    """Returns the signature, its input, and whether the request is in row form."""
    try:
        request = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise RequestError(f"JSON Parse error: {error}") from None
    if not isinstance(request, dict) or ("instances" in request) == ("inputs" in request):
        raise RequestError("Send an object with exactly one of the keys 'instances' and 'inputs'.")
    signature = request.get("signature_name", "")
    if not isinstance(signature, str):
        raise RequestError("'signature_name' must be a string value.")
    signature = signature or DEFAULT_SIGNATURE
    name = model.input_name(signature)

    if by_row := "instances" in request:
        values = request["instances"]
        if not isinstance(values, list) or not values:
            raise RequestError("Expecting 'instances' to be a list with at least one value.")
        if _is_named(values[0]):
            if any(not _is_named(value) or list(value) != [name] for value in values):
                raise RequestError(f"Each object in 'instances' must have the one key '{name}'.")
            values = [value[name] for value in values]
    else:
        values = request["inputs"]
        if _is_named(values):
            values = values.get(name)
        if not isinstance(values, list):
            raise RequestError(
                f"Expecting 'inputs' to be a list, or an object with the list '{name}'."
            )
    return signature, [_bytes(value, index) for index, value in enumerate(values)], by_row


def format_reply(outputs: dict[str, np.ndarray], by_row: bool) -> Iterator[str]:
    """Yields the reply a row at a time, since a long one would hold Python's lock for seconds."""
    columns = {name: values.tolist() for name, values in outputs.items()}
    if by_row:
        yield '{"predictions": '
        rows = zip(*columns.values(), strict=True)
        yield from _array(dict(zip(columns, row, strict=True)) for row in rows)
        yield "}"
        return
    yield '{"outputs": {'
    for index, (name, values) in enumerate(columns.items()):
        yield f"{', ' * bool(index)}{json.dumps(name)}: "
        yield from _array(values)
    yield "}}"


def _array(values: Iterable[Any]) -> Iterator[str]:
    yield "["
    for index, value in enumerate(values):
        yield ", " * bool(index) + _ENCODER.encode(value)
    yield "]"


def message_json(message: Message) -> dict[str, Any]:
    try:
        return json_format.MessageToDict(
            message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
        )
    except TypeError:  # The option's name before protobuf 5.
        return json_format.MessageToDict(
            message, preserving_proto_field_name=True, including_default_value_fields=True
        )


def _is_named(value: Any) -> bool:
    return isinstance(value, dict) and list(value) != ["b64"]


def _bytes(value: Any, index: int) -> bytes:
    if isinstance(value, str):
        return value.encode("utf-8", "replace")
    try:
        if isinstance(value, dict) and not _is_named(value):
            return base64.b64decode(value["b64"], validate=True)
    except (ValueError, TypeError):
        pass
    raise RequestError(
        f'Element {index}, {quote(value)}, is not a string or a valid {{"b64": ...}}.'
    )
