"""The entry point: parses arguments, runs one command, and turns errors into one message."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import metadata
from typing import NoReturn

from sana.cli.commands import (
    batch,
    check,
    compile,
    diff,
    evaluate,
    package,
    predict,
    prune,
    rollback,
    serve,
    study,
    suggest,
    train,
    workbench,
)
from sana.cli.display import showing_events
from sana.core.errors import SanaError, printable
from sana.core.start_up import collect_garbage_less_often

_COMMANDS = (
    check,
    train,
    workbench,
    predict,
    batch,
    evaluate,
    suggest,
    diff,
    study,
    serve,
    package,
    compile,
    rollback,
    prune,
)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None and sys.getfilesystemencoding() == "ascii":
        # The C locale would garble texts and paths that are not ASCII.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if argv is None:
        collect_garbage_less_often()
        _open_closed_streams()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        return _run(sys.argv[1:] if argv is None else argv, is_own_process=argv is None)
    except (BrokenPipeError, SystemExit) as stop:
        # rich answers a closed pipe by exiting with 1.
        if not any(isinstance(error, BrokenPipeError) for error in (stop, stop.__context__)):
            raise
        return 128 + signal.SIGPIPE
    finally:
        _drop_unwritable_output()


def _run(argv: Sequence[str], is_own_process: bool) -> int:
    arguments = _parse(argv)
    if is_own_process and arguments.command != "serve":  # A server has its own way to stop.
        _clean_up_when_stopped()
    try:
        with showing_events():
            arguments.handler(arguments)
        sys.stdout.flush()
    except SanaError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        unit = {"train": "epoch", "study": "training", "batch": "file"}.get(arguments.command)
        resumes = f" The same command resumes from the last finished {unit}." if unit else ""
        print(f"Interrupted.{resumes}", file=sys.stderr)
        return 130
    except BrokenPipeError:
        raise
    except OSError as error:
        place = f"{printable(str(error.filename))}: " if error.filename else ""
        print(f"error: {place}{error.strerror or error}; check the path and disk.", file=sys.stderr)
        return 2
    return 0


def _open_closed_streams() -> None:
    """After `>&-`, the next file opened would take standard output's number, and its text."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))


def _clean_up_when_stopped() -> None:
    """These signals would end the process at once, and leave its temporary files behind."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores the second.
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def _drop_unwritable_output() -> None:
    """Python would try it again on exit, print a traceback and change the status to 120."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}; see `{self.prog} --help`.\n")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="sana",
        description="A text classifier that you steer with a word list. It shows its evidence.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=metadata.version("sana-text"))
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in _COMMANDS:
        name, summary = module.__name__.rpartition(".")[2], module.__doc__
        command = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(command=name, handler=module.handle)
        module.add_flags(command)
    if not argv or argv[0] != "predict":
        return parser.parse_args(argv)
    # Only intermixed parsing lets texts follow flags, and it mishandles "--".
    end = argv.index("--") if "--" in argv else len(argv)
    arguments = subparsers.choices["predict"].parse_intermixed_args(argv[1:end])
    arguments.texts += argv[end + 1 :]
    return arguments
