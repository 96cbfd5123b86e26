"""Steer a model in the browser, and see what each edit does."""

import gc
import sys
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, closing

from sana.cli import flags
from sana.cli.quiet import quiet_tensorflow
from sana.core import events
from sana.core.settings import parse_assignments

# A request makes many short calls outside the interpreter, and waits this long after each.
_SWITCH_SECONDS = 0.0002


def add_flags(parser: ArgumentParser) -> None:
    def port(text: str) -> int:
        return range(65536).index(int(text))

    parser.add_argument("data", metavar="DATA", help=flags.DATA)
    parser.add_argument(
        "--out", metavar="RUN", required=True, help="a new folder, or a run to go on with"
    )
    parser.add_argument(
        "--lexicon", metavar="L", help="a word list, or vader, sentiwordnet, opinion or none"
    )
    flags.add_classes(parser)
    parser.add_argument("--port", type=port, default=0, metavar="N", help="default: a free one")
    parser.add_argument("--preset", default="default", help="default or fast")
    flags.add_settings(parser)
    flags.add_reading(parser)


def handle(arguments: Namespace) -> None:
    from sana.workbench.opening import Options, opened
    from sana.workbench.server import listen, serve

    options = Options(
        **{
            name: getattr(arguments, name)
            for name in ("lexicon", "classes", "preset", "seed", "config")
        },
        settings=parse_assignments(arguments.set),
        read=flags.read_options(arguments),
    )
    with listen(arguments.port) as listener, ExitStack() as stack:
        with quiet_tensorflow():
            parts = stack.enter_context(opened(arguments.data, arguments.out, options))
            from sana.workbench.session import Session
            from sana.workbench.training_job import keep_memory_flat

            keep_memory_flat()
            gc.freeze()  # A collection stops every request, so it should skip the frameworks.
            session = stack.enter_context(closing(Session(parts)))
        sys.setswitchinterval(_SWITCH_SECONDS)
        events.note("Open this address in a browser. Ctrl-C stops; every edit is kept as you go.")
        serve(session, listener)
