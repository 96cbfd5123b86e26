"""Serve a run over REST and gRPC."""

import gc
import os
import shutil
from argparse import ArgumentParser, Namespace

from sana.cli import flags
from sana.cli.quiet import quiet_tensorflow
from sana.core import events
from sana.core.run_folder import RunFolder


def add_flags(parser: ArgumentParser) -> None:
    def port(text: str) -> int:
        return range(65536).index(int(text))

    parser.add_argument("run", metavar="RUN", help=flags.RUN)
    parser.add_argument("--rest-port", type=port, default=8501, metavar="N", help="default: 8501")
    parser.add_argument("--grpc-port", type=port, default=8500, metavar="N", help="default: 8500")
    parser.add_argument("--host", help="default: 127.0.0.1; 0.0.0.0 starts TF Serving if on PATH")
    parser.add_argument("--embedded", action="store_true", help="even if TF Serving is on PATH")


def handle(arguments: Namespace) -> None:
    from sana.serving.model_server import PROGRAM, model_server_arguments
    from sana.serving.publishing import is_newest_whole

    run = RunFolder(arguments.run)
    run.latest()
    ports = arguments.rest_port, arguments.grpc_port
    # TF Serving has no flag for an address: both of its ports listen on every interface.
    is_open = arguments.host == "0.0.0.0"
    if is_open and not arguments.embedded and (program := shutil.which(PROGRAM)):
        if is_newest_whole(run):
            events.warn(f"Starting {program}, which listens on every interface.")
            os.execv(program, [program, *model_server_arguments(run, *ports)])
        events.warn(
            f"The newest version is not whole, so {PROGRAM} would serve nothing. Starting the "
            "embedded server; start again once a training has published."
        )
    # A long text's string ops each hold a thread, and short requests need others meanwhile.
    os.environ.setdefault("TF_NUM_INTEROP_THREADS", str(max(8, os.cpu_count() or 0)))
    with quiet_tensorflow():
        from sana.serving.server.embedded import serve_embedded
        from sana.serving.server.model_store import ModelStore

        gc.freeze()  # A collection stops every request, so it should skip the frameworks' objects.
        store = ModelStore(run)
    serve_embedded(store, arguments.host or "127.0.0.1", *ports)
