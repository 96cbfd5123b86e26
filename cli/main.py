"""The entry point: parses arguments, runs one command, and turns errors into one message."""

import io
import os
import sys
from collections.abc import Sequence

from sana.cli.arguments import parse
from sana.cli.display import showing_events
from sana.core.errors import SanaError, printable
from sana.core.start_up import collect_garbage_less_often


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None and sys.getfilesystemencoding() == "ascii":
        # The C locale would garble texts and paths that are not ASCII.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if argv is None:
        collect_garbage_less_often()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    arguments = parse(sys.argv[1:] if argv is None else argv)
    try:
        with showing_events():
            arguments.handler(arguments)
        sys.stdout.flush()
    except SanaError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        unit = {"train": "epoch", "study": "training"}.get(arguments.command)
        resumes = f" The same command resumes from the last finished {unit}." if unit else ""
        print(f"Interrupted.{resumes}", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"error: {place}{error.strerror or error}; check the path and disk.", file=sys.stderr)
        return 2
    return 0
