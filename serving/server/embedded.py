"""Starts and stops the embedded server."""

import asyncio
import signal
import threading
from contextlib import AsyncExitStack

from aiohttp import web

from sana.core.errors import SanaError
from sana.serving.server.batcher import Batcher
from sana.serving.server.model_store import ModelStore
from sana.serving.server.rest import make_application
from sana.serving.server.rpc import make_server

_GRACE_SECONDS = 10
_IDLE_SECONDS = 75  # Also bounds unfinished headers. Load balancers usually hang up after 60.


def serve_embedded(store: ModelStore, host: str, rest_port: int, grpc_port: int) -> None:
    """Serves until SIGINT or SIGTERM, then finishes the requests under way."""

    async def until_signalled() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await serve_until(stop, store, host, rest_port, grpc_port)

    asyncio.run(until_signalled())


async def serve_until(
    stop: asyncio.Event, store: ModelStore, host: str, rest_port: int, grpc_port: int
) -> None:
    address = f"[{host}]" if ":" in host else host
    async with AsyncExitStack() as stack:
        batcher = Batcher()
        stack.callback(batcher.close)
        rest = web.AppRunner(
            make_application(store, batcher),
            access_log=None,
            handler_cancellation=True,  # When the caller hangs up.
            keepalive_timeout=_IDLE_SECONDS,
            shutdown_timeout=_GRACE_SECONDS,
        )
        await rest.setup()
        stack.push_async_callback(rest.cleanup)
        try:
            await web.TCPSite(rest, host, rest_port).start()
        except OSError:
            raise _cannot_listen(address, rest_port, "--rest-port") from None
        rpc = make_server(store, batcher)
        try:
            grpc_port = rpc.add_insecure_port(f"{address}:{grpc_port}")
        except RuntimeError:
            raise _cannot_listen(address, grpc_port, "--grpc-port") from None
        rpc.start()
        stack.callback(lambda: rpc.stop(_GRACE_SECONDS).wait())
        unwatch = threading.Event()
        stack.callback(unwatch.set)
        threading.Thread(target=store.watch, args=(unwatch,), daemon=True).start()
        print(
            f"Serving on http://{address}:{rest.addresses[0][1]} and grpc://{address}:{grpc_port}",
            flush=True,
        )
        await stop.wait()


def _cannot_listen(address: str, port: int, flag: str) -> SanaError:
    return SanaError(f"Cannot listen on {address}:{port}; choose a free {flag}, or check --host.")
