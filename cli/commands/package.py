"""Write a classifier as a wheel that needs no TensorFlow."""

from argparse import ArgumentParser, Namespace

from sana import api
from sana.cli import flags
from sana.cli.quiet import quiet_tensorflow
from sana.core.errors import count
from sana.core.wording import percent, shell_path


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=flags.RUN)
    parser.add_argument("--output", metavar="DIR", required=True, help="the folder for the wheel")
    parser.add_argument("--name", default=api.PACKAGE_NAME, help="to import; default: %(default)s")
    parser.add_argument("--int8", action="store_true", help="a smaller and quicker encoder")


def handle(arguments: Namespace) -> None:
    name = arguments.name
    with quiet_tensorflow():
        made = api.package(arguments.run, arguments.output, name=name, int8=arguments.int8)
    print(
        f"Packaged version {made.version} in {made.wheel.stat().st_size / 1e6:,.0f} MB. On "
        f"{count(made.texts, 'text')}, {percent(made.same_labels)} of its labels are the run's, "
        f"and no probability differs by over {made.largest_shift:.1g}.\n"
        f"  pip install {shell_path(made.wheel)}\n"
        f"  python -c 'import {name}; print({name}.load().predict([\"A text\"]))'"
    )
