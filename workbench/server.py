"""Carries the page's requests to a session, and lets nobody else's through."""

import asyncio
import json
import secrets
import signal
import socket
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aiohttp import web
from pydantic_core import from_json

from sana.core import events
from sana.core.errors import SanaError
from sana.workbench.errors import ConflictError, NotFoundError, NotKeptError

if TYPE_CHECKING:
    from sana.workbench.session import Session

HOST, MAX_REQUEST_BYTES = "127.0.0.1", 4 << 20
_PAGE = Path(__file__).with_name("page")
_KINDS = {".html": "text/html", ".css": "text/css", ".svg": "image/svg+xml"}
_KINDS |= dict.fromkeys([".js", ".mjs"], "text/javascript")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_STATUSES = {NotFoundError: 404, ConflictError: 409, NotKeptError: 507}
_POLL_SECONDS, _READ_SECONDS, _THREADS = 20, 30, 16
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def listen(port: int) -> socket.socket:
    """Takes a free port for 0."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = f"Cannot listen on {HOST}:{port} ({error.strerror})"
        raise SanaError(f"{cause}; choose another --port, or leave it out.") from None


def serve(session: "Session", listener: socket.socket) -> None:
    """Prints the address, and serves until SIGINT, SIGTERM or SIGHUP."""

    async def until_signalled() -> None:
        stop, secret, port = asyncio.Event(), secrets.token_urlsafe(24), listener.getsockname()[1]
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
        application = make_application(session, port, secret)
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
        await runner.setup()
        await web.SockSite(runner, listener).start()
        # A browser sends no fragment, so the secret reaches no log and no other site.
        print(f"http://{HOST}:{port}/#token={secret}", flush=True)
        await stop.wait()
        await runner.cleanup()

    asyncio.run(until_signalled())


def make_application(session: "Session", port: int, secret: str) -> web.Application:
    """Call it in the loop that will run it."""
    loop, threads, changed = (
        asyncio.get_running_loop(),
        ThreadPoolExecutor(_THREADS),
        asyncio.Event(),
    )

    def wake() -> None:
        changed.set()
        changed.clear()

    def calling(method: Callable[[Any], Any]) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            given = await _given(request)
            reply = await loop.run_in_executor(threads, lambda: json.dumps(method(given)))
            return web.json_response(text=reply)

        return handle

    async def state(request: web.Request) -> web.StreamResponse:
        if request.query.get("after") == str(session.tick):
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(changed.wait(), _POLL_SECONDS)
        return await calling(lambda _: session.state())(request)

    async def detach(_: web.Application) -> None:
        session.on_change = lambda: None
        wake()  # Ends the long polls.

    async def end_threads(_: web.Application) -> None:
        threads.shutdown(wait=False, cancel_futures=True)

    session.on_change = lambda: loop.call_soon_threadsafe(wake)
    application = web.Application(
        client_max_size=MAX_REQUEST_BYTES, middlewares=[_guard(port, secret)]
    )
    application.on_shutdown.append(detach)
    application.on_cleanup.append(end_threads)
    application.add_routes(
        [
            web.get("/api/state", state),
            web.get("/api/texts", calling(session.texts)),
            web.get("/api/texts/{id}", calling(session.text)),
            web.get("/api/entries", calling(session.entries)),
            web.get("/api/suggestions", calling(session.suggestions)),
            web.get("/api/random", calling(session.random)),
            web.get("/api/quality", calling(lambda _: session.quality())),
            web.get("/api/history", calling(session.history)),
            web.post("/api/edits", calling(session.edit)),
            web.post("/api/entries/matches", calling(session.matches)),
            web.post("/api/preview", calling(session.preview)),
            web.post("/api/what-if", calling(session.what_if)),
            web.post("/api/export", calling(lambda _: session.export())),
            web.post("/api/publish", calling(session.publish)),
            web.get("/", _file(_PAGE / "index.html")),
            *(web.get(f"/page/{p.relative_to(_PAGE)}", _file(p)) for p in _page_files()),
        ]
    )
    return application


def _guard(port: int, secret: str) -> Any:
    """Another site can name this port, or point its own name at it, but it lacks the secret."""
    names = (HOST, "localhost")
    hosts = {f"{name}:{port}" for name in names} | set(names if port == 80 else ())

    def refusal(request: web.Request) -> web.Response | None:
        host, key = request.headers.get("Host", ""), request.headers.get("Authorization", "")
        if host not in hosts or request.headers.get("Origin") not in (None, f"http://{host}"):
            return _error(403, "Only the page at the address that the workbench printed may ask.")
        is_known = secrets.compare_digest(key.encode(errors="replace"), f"Bearer {secret}".encode())
        if request.path.startswith("/api") and not is_known:
            return _error(401, "Open the whole address that the workbench printed when it started.")
        return None

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            response = await handler(request) if (refused := refusal(request)) is None else refused
        except SanaError as error:
            response = _error(_STATUSES.get(type(error), 400), str(error))
        except web.HTTPRequestEntityTooLarge:
            response = _error(
                413, f"The request is over the limit of {MAX_REQUEST_BYTES >> 20} MiB."
            )
        except web.HTTPException as error:
            response = _error(error.status, f"{error.reason}.")
        except Exception:
            events.warn(f"A request failed: {traceback.format_exc()}")
            response = _error(
                500, "An internal error; the terminal has the details. Edits are kept."
            )
        response.headers.update(_HEADERS)
        return response

    return guard


async def _given(request: web.Request) -> Any:
    if request.method != "POST":
        return {key: value for key, value in request.query.items() if value} | dict(
            request.match_info
        )
    if request.content_type != "application/json":
        raise SanaError("Send JSON, with the Content-Type application/json.")
    try:
        return from_json(await asyncio.wait_for(request.read(), _READ_SECONDS))
    except (ValueError, asyncio.TimeoutError, ConnectionError, web.RequestPayloadError) as error:
        raise SanaError(f"The request could not be read as JSON: {error}.") from None


def _page_files() -> list[Path]:
    return [path for path in _PAGE.rglob("*") if path.suffix in _KINDS]


def _file(path: Path) -> Handler:
    async def handle(_: web.Request) -> web.Response:
        return web.Response(
            body=path.read_bytes(), content_type=_KINDS[path.suffix], charset="utf-8"
        )

    return handle


def _error(status: int, message: str) -> web.Response:
    return web.json_response({"error": message}, status=status)
