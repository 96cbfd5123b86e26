"""The REST routes, and the page at the root."""

import asyncio
import re
from collections.abc import Iterator
from importlib import resources

from aiohttp import web
from grpc import StatusCode
from tensorflow_serving.apis import model_pb2

from sana.core import events
from sana.serving.server.batcher import DEADLINE_SECONDS, MAX_REQUEST_BYTES, Batcher
from sana.serving.server.errors import RequestError
from sana.serving.server.json_protocol import format_reply, message_json, parse_request
from sana.serving.server.model_store import ModelStore
from sana.serving.server.request import byte_count

_MODEL = r"(?i)/v1/models(?:/([^/:]+))?(?:/versions/([0-9]{1,18})|/labels/([^/:]+))?"
_ROUTES = {"GET": rf"{_MODEL}(?:/(metadata))?", "POST": rf"{_MODEL}:(predict|classify|regress)"}
_FILES = {"/": ("page.html", "text/html"), "/page.js": ("page.js", "text/javascript")}
_POLICY = "default-src 'self'; style-src 'unsafe-inline'; img-src data:"
_STREAMED_BYTES = 1 << 20


def make_application(store: ModelStore, batcher: Batcher) -> web.Application:
    async def predict(request: web.Request, spec: model_pb2.ModelSpec) -> web.StreamResponse:
        body = await asyncio.wait_for(request.read(), DEADLINE_SECONDS)
        model = store.find(spec)
        signature, values, by_row = parse_request(body, model)
        answer = asyncio.wrap_future(batcher.submit(str(request.remote), model, signature, values))
        try:
            outputs = await asyncio.wait_for(answer, DEADLINE_SECONDS)
        except asyncio.TimeoutError:
            raise RequestError(
                "Timed out waiting for the model.", StatusCode.DEADLINE_EXCEEDED
            ) from None
        if byte_count(outputs) < _STREAMED_BYTES:
            return web.json_response(text="".join(format_reply(outputs, by_row)))
        return await _streamed(request, format_reply(outputs, by_row))

    async def dispatch(request: web.Request) -> web.StreamResponse:
        match = re.fullmatch(_ROUTES.get(request.method, "(?!)"), request.path)
        if not match:
            code = (
                StatusCode.INVALID_ARGUMENT if request.path[:4] == "/v1/" else StatusCode.NOT_FOUND
            )
            raise RequestError(f"Malformed request: {request.method} {request.path}", code)
        name, version, label, action = match.groups()
        spec = model_pb2.ModelSpec(name=name, version_label=label)
        if version:
            spec.version.value = int(version)
        if action is None:
            return web.json_response(message_json(store.status(spec)))
        if action == "predict":
            return await predict(request, spec)
        model = store.find(spec)
        if action != "metadata":
            raise RequestError(f"The model has no {action} signature; use :predict.")
        described = {"name": name, "signature_name": "", "version": str(model.version)}
        metadata = {"signature_def": message_json(model.signatures)}
        return web.json_response({"model_spec": described, "metadata": metadata})

    async def handle(request: web.Request) -> web.StreamResponse:
        if request.method == "GET" and request.path in _FILES:
            name, kind = _FILES[request.path]
            text = (resources.files(__package__) / name).read_text("utf-8")
            return web.Response(
                text=text, content_type=kind, headers={"Content-Security-Policy": _POLICY}
            )
        try:
            return await dispatch(request)
        except RequestError as error:
            message, status = str(error), error.http_status
        except web.HTTPRequestEntityTooLarge:
            message, status = f"The request is over {MAX_REQUEST_BYTES >> 20} MiB; split it.", 413
        except asyncio.TimeoutError:
            message, status = f"The request did not arrive within {DEADLINE_SECONDS} s.", 408
        except (web.RequestPayloadError, ConnectionError, UnicodeError):
            message, status = "The request could not be read.", 400
        except Exception as error:
            events.warn(f"A request failed: {type(error).__name__}: {error}")
            message, status = "Internal error; see the server's log.", 500
        return web.json_response({"error": message}, status=status)

    application = web.Application(client_max_size=MAX_REQUEST_BYTES)
    application.router.add_route("*", "/{path:.*}", handle)
    return application


async def _streamed(request: web.Request, pieces: Iterator[str]) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "application/json; charset=utf-8"})
    try:
        await response.prepare(request)
        for piece in pieces:
            await asyncio.wait_for(response.write(piece.encode()), DEADLINE_SECONDS)
            await asyncio.sleep(0)  # Lets other requests in.
    except (asyncio.TimeoutError, ConnectionError):
        if request.transport:  # The caller has stopped reading.
            request.transport.abort()
    return response
