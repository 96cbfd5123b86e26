"""The entry point: parses arguments, runs one command, and turns errors into one message."""

import codecs
import io
import os
import sys
from collections.abc import Sequence

from sana.cli.arguments import parse
from sana.cli.display import showing_events
from sana.core.errors import SanaError, printable


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_c_locale = codecs.lookup(stream.encoding).name == "ascii"
            stream.reconfigure(encoding="utf-8" if is_c_locale else None, errors="replace")
    arguments = parse(sys.argv[1:] if argv is None else argv)
    try:
        with showing_events():
            arguments.handler(arguments)
        sys.stdout.flush()
    except SanaError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        resumes = " The same command resumes from the last finished epoch."
        print("Interrupted." + resumes * (arguments.command == "train"), file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"error: {place}{error.strerror or error}; check the path and disk.", file=sys.stderr)
        return 2
    return 0
